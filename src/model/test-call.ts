import type { Endpoint } from '../protocol/endpoint.ts';
import { UserError } from '../protocol/errors.ts';
import { createModel } from './model.ts';

/** Resolves at the model's first word. Rejects at the first failure, since someone is waiting to hear of it. */
export async function testCall(
  endpoint: Endpoint,
  env: NodeJS.ProcessEnv,
  signal: AbortSignal,
): Promise<void> {
  const enough = new AbortController();
  try {
    await new Promise<unknown>((resolve, reject) => {
      createModel(endpoint, env)
        .generate({
          system: 'This is a connection test.',
          items: [{ type: 'user', id: 'test', at: Date.now(), text: 'Reply with OK.' }],
          tools: [],
          signal: AbortSignal.any([signal, enough.signal]),
          onDelta: resolve,
          onRetry: ({ reason }) => reject(new UserError(`${endpoint.baseUrl} did not answer: ${reason}`)),
        })
        .then(resolve, reject);
    });
  } finally {
    enough.abort();
  }
}
