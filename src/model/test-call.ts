import type { Endpoint } from '../protocol/endpoint.ts';
import { askServer } from './ask-server.ts';
import { createHttp } from './http.ts';
import { createModel } from './model.ts';
import { shortcomingsOf } from './shortcomings.ts';

const ASK_MS = 5000;

/** Rejects unless the model answers. Resolves to what would still keep it from coding, each with its remedy. */
export async function testCall(
  endpoint: Endpoint,
  env: NodeJS.ProcessEnv,
  signal: AbortSignal,
): Promise<string[]> {
  await firstWord(endpoint, env, signal);
  // Only now has a local server loaded the model.
  const stated = await askServer(
    endpoint,
    createHttp(env),
    AbortSignal.any([signal, AbortSignal.timeout(ASK_MS)]),
  );
  signal.throwIfAborted();
  return shortcomingsOf(endpoint, stated);
}

/** Rejects at the first real failure, since someone is waiting to hear of it. */
async function firstWord(endpoint: Endpoint, env: NodeJS.ProcessEnv, signal: AbortSignal): Promise<void> {
  const enough = new AbortController();
  try {
    await new Promise<unknown>((resolve, reject) => {
      createModel(endpoint, env)
        .generate({
          system: 'This is a connection test.',
          items: [{ type: 'user', id: 'test', at: Date.now(), text: 'Reply with OK.' }],
          tools: [],
          signal: AbortSignal.any([signal, enough.signal]),
          mayBeSilent: true,
          onDelta: resolve,
          // An uncounted retry waits for the model to load, or is in the form that the server asked for.
          onRetry: ({ attempts }, error) => attempts && reject(error),
        })
        .then(resolve, reject);
    });
  } finally {
    enough.abort();
  }
}
