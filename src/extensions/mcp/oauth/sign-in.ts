import { spawn } from 'node:child_process';
import { setTimeout as delay } from 'node:timers/promises';
import {
  auth,
  discoverOAuthServerInfo,
  extractWWWAuthenticateParams,
  type OAuthClientProvider,
  type OAuthDiscoveryState,
} from '@modelcontextprotocol/sdk/client/auth.js';
import { OAuthMetadataSchema, type OAuthTokens } from '@modelcontextprotocol/sdk/shared/auth.js';
import { concealEverywhere } from '../../../config/conceal.ts';
import { messageOf, UsageError, UserError } from '../../../system/errors.ts';
import { oneLine } from '../../../system/text.ts';
import { checkAddress, oauthFetch } from '../http-fetch.ts';
import { hasOwnAuthorization, type HttpLaunch, type McpLaunch } from '../load.ts';
import { joinScopes } from './authorizer.ts';
import { CredentialFile, type Credentials, withExpiry } from './credentials.ts';
import { codeFrom, listenForRedirect, type Redirect } from './redirect.ts';

const PATIENCE_MINUTES = 10;

/** The user's side of a sign-in: a terminal, or a session's dialogs. */
export interface SignInPrompt {
  browser: boolean;
  /** Shows where to sign in. */
  show(url: string): void;
  /** Asks for the address that the browser ended at, `again` after a wrong one. Resolves to nothing to give up. */
  paste(again: boolean, signal: AbortSignal): Promise<string | undefined>;
}

/** Runs the authorization code flow. An earlier sign-in is kept until this one has succeeded. */
export async function signIn(launch: McpLaunch, env: NodeJS.ProcessEnv, prompt: SignInPrompt): Promise<void> {
  if ('command' in launch) throw new UsageError('It is a command, with no sign-in. Give it its keys in env.');
  if (hasOwnAuthorization(launch))
    throw new UsageError('It has an Authorization header. Remove that to sign in instead.');
  if (launch.oauth?.grant === 'client_credentials')
    throw new UsageError('It uses client credentials, which need no sign-in.');
  const file = new CredentialFile(launch.url, env);
  const redirect = await listenForRedirect(launch.oauth?.callbackPort);
  try {
    const wanted = (await file.read())?.wantedScope;
    const credentials = await authorize(launch, env, { redirect, wanted, prompt });
    await file.update(() => credentials);
  } catch (error) {
    throw error instanceof UserError ? error : new UserError(describeFailure(error));
  } finally {
    redirect.close();
  }
}

/** Resolves to whether there was a sign-in to forget. */
export async function signOut(launch: McpLaunch, env: NodeJS.ProcessEnv): Promise<boolean> {
  return 'url' in launch && new CredentialFile(launch.url, env).remove();
}

async function authorize(
  launch: HttpLaunch,
  env: NodeJS.ProcessEnv,
  { redirect, wanted, prompt }: { redirect: Redirect; wanted: string | undefined; prompt: SignInPrompt },
): Promise<Credentials> {
  const fetchFn = oauthFetch(launch, env);
  const { clientId, clientSecret, issuer, clientMetadataUrl, scopes } = launch.oauth ?? {};
  const { discovery, asked } = await discover(launch, fetchFn);
  const { authorizationServerUrl, authorizationServerMetadata: metadata, resourceMetadata } = discovery;
  const needed = joinScopes(asked ?? resourceMetadata?.scopes_supported?.join(' '), wanted);
  // Some servers give a refresh token only for this scope. Alone, it would replace their default scopes.
  const offline = needed && metadata?.scopes_supported?.find((each) => each === 'offline_access');
  const scope = scopes ?? joinScopes(needed, offline);

  let client: Credentials['client'] | undefined = clientId
    ? { client_id: clientId, client_secret: clientSecret, issuer }
    : undefined;
  let verifier = '';
  let tokens: OAuthTokens | undefined;
  const provider: OAuthClientProvider = {
    redirectUrl: redirect.url,
    clientMetadataUrl,
    clientMetadata: {
      client_name: 'baton',
      redirect_uris: [redirect.url],
      grant_types: ['authorization_code', 'refresh_token'],
      response_types: ['code'],
      token_endpoint_auth_method: registrationMethod(metadata?.token_endpoint_auth_methods_supported),
    },
    state: () => redirect.state,
    discoveryState: () => discovery,
    clientInformation: () => client,
    saveClientInformation(registered) {
      client = registered;
      concealEverywhere([registered.client_secret ?? '']);
    },
    tokens: () => undefined,
    saveTokens: (given) => void (tokens = given),
    codeVerifier: () => verifier,
    saveCodeVerifier: (made) => void (verifier = made),
    redirectToAuthorization(url) {
      prompt.show(checkAddress(url, launch).href);
      if (prompt.browser) openBrowser(url, env);
    },
  };
  const options = { serverUrl: launch.url, scope, fetchFn };
  await auth(provider, options);
  await auth(provider, { ...options, authorizationCode: codeFrom(await answerTo(redirect, prompt)) });
  if (!tokens || !client) throw new UserError('The sign-in gave no token. Try again.');
  return {
    ...withExpiry({ scope, ...tokens }),
    client,
    tokenEndpoint: metadata?.token_endpoint ?? new URL('/token', authorizationServerUrl).href,
    authMethods: metadata?.token_endpoint_auth_methods_supported,
    resource: resourceMetadata?.resource,
  };
}

/** Asks without a token, since the refusal says where to sign in and for which scopes. */
async function discover(
  { url, sse, oauth }: HttpLaunch,
  fetchFn: typeof fetch,
): Promise<{ discovery: OAuthDiscoveryState; asked: string | undefined }> {
  const headers = { accept: 'application/json, text/event-stream', 'content-type': 'application/json' };
  const ping = { method: 'POST', body: JSON.stringify({ jsonrpc: '2.0', id: 0, method: 'ping' }) };
  const response = await fetchFn(url, { headers, ...(!sse && ping) });
  await response.body?.cancel();
  const { resourceMetadataUrl, scope: asked } = extractWWWAuthenticateParams(response);
  const discovery = await discoverOAuthServerInfo(url, { resourceMetadataUrl, fetchFn });
  if (oauth?.authServerMetadataUrl) {
    const metadata = OAuthMetadataSchema.parse(await (await fetchFn(oauth.authServerMetadataUrl)).json());
    discovery.authorizationServerMetadata = metadata;
    discovery.authorizationServerUrl = metadata.issuer;
  }
  if (response.status !== 401 && !discovery.authorizationServerMetadata)
    throw new UserError('It offers no sign-in. If it needs a key, give it an Authorization header.');
  return { discovery, asked };
}

/** A program on the user's machine can keep no secret, so it asks for one only if the server insists. */
function registrationMethod(supported: string[] = ['none']): string {
  return (
    ['none', 'client_secret_basic', 'client_secret_post'].find((each) => supported.includes(each)) ?? 'none'
  );
}

/** Whichever comes first: the browser, or an address that the user pastes. */
async function answerTo(redirect: Redirect, prompt: SignInPrompt): Promise<URLSearchParams> {
  const waiting = new AbortController();
  const { signal } = waiting;
  async function pasted(): Promise<URLSearchParams> {
    for (let again = false; ; again = true) {
      const address = await prompt.paste(again, signal);
      if (address === undefined) throw new UserError('The sign-in was cancelled.');
      if (redirect.accept(address)) return redirect.answer;
    }
  }
  async function timedOut(): Promise<never> {
    await delay(PATIENCE_MINUTES * 60_000, undefined, { signal });
    throw new UserError(`Nobody signed in within ${PATIENCE_MINUTES} minutes. Try again.`);
  }
  return Promise.race([redirect.answer, pasted(), timedOut()]).finally(() => waiting.abort());
}

/** If it fails, the user still has the address. */
function openBrowser(url: URL, env: NodeJS.ProcessEnv): void {
  const program = env.BROWSER || (process.platform === 'darwin' ? 'open' : 'xdg-open');
  spawn(program, [url.href], { env, detached: true, stdio: 'ignore' })
    .on('error', () => {})
    .unref();
}

function describeFailure(error: unknown): string {
  const reason = oneLine(messageOf(error), 300);
  return /dynamic client registration/.test(reason)
    ? 'It takes only clients that were registered by hand. Give its entry an oauth.clientId.'
    : `The sign-in failed: ${reason || 'the authorization server refused it.'}`;
}
