import type { Endpoint } from '../protocol/endpoint.ts';
import type { Model } from '../protocol/model.ts';

/** Costs nothing until it is first used: that loads the client, the network modules and the provider's package. */
export function createModel(endpoint: Endpoint, env: NodeJS.ProcessEnv): Model {
  let loading: Promise<Model> | undefined;
  const client = (): Promise<Model> =>
    (loading ??= import('./client.ts').then(({ ModelClient }) => new ModelClient(endpoint, env)));
  return {
    name: endpoint.model,
    contextWindow: async () => (await client()).contextWindow(),
    generate: async (request) => (await client()).generate(request),
  };
}
