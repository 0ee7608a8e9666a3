import type { Endpoint } from '../protocol/endpoint.ts';
import type { Model } from '../protocol/model.ts';
import { loadPrices, mayHavePrice } from './prices.ts';

/** Costs nothing until it is first used: that loads the client, the network modules and the provider's package. */
export function createModel(endpoint: Endpoint, env: NodeJS.ProcessEnv): Model {
  let loading: Promise<Model> | undefined;
  const client = (): Promise<Model> =>
    (loading ??= import('./client.ts').then(({ ModelClient }) => new ModelClient(endpoint, env)));
  return {
    name: endpoint.model,
    contextWindow: async () => (await client()).contextWindow(),
    async generate(request) {
      const reply = await (await client()).generate(request);
      const listPrice =
        reply.usage && mayHavePrice(endpoint) ? (await loadPrices())(endpoint, reply.usage) : undefined;
      return { ...reply, model: endpoint.model, listPrice };
    },
  };
}
