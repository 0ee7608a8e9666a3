import { Readable } from 'node:stream';
import { UserError } from '../../system/errors.ts';
import { asFetch, send } from '../../system/http.ts';
import { oneLine } from '../../system/text.ts';
import type { HttpLaunch } from './load.ts';

/** Shorter than another process waits for the lock on a sign-in. */
const OAUTH_MS = 15_000;

/** The entry's headers go to the server's own origin only, and never to an authorization server elsewhere. */
export function serverFetch(launch: HttpLaunch, env: NodeJS.ProcessEnv): typeof fetch {
  const { origin } = new URL(launch.url);
  return asFetch(async (url, request) => {
    const headers = { ...(url.origin === origin && launch.headers), ...request.headers };
    const response = await send(url, { ...request, headers }, env);
    return { ...response, body: Readable.toWeb(response.body) };
  });
}

/** For the addresses that a server names for its sign-in. No caller can abort it: that could lose a new token. */
export function oauthFetch(launch: HttpLaunch, env: NodeJS.ProcessEnv): typeof fetch {
  const fetch = serverFetch(launch, env);
  return async (url, init) =>
    fetch(checkAddress(new URL(String(url)), launch), { ...init, signal: AbortSignal.timeout(OAUTH_MS) });
}

/** A sign-in is at least as well protected as the server that it is for. */
export function checkAddress(url: URL, launch: HttpLaunch): URL {
  if (url.protocol === 'https:' || url.protocol === new URL(launch.url).protocol) return url;
  throw new UserError(`Its sign-in leads to ${oneLine(url.href)}, which is not an https address.`);
}
