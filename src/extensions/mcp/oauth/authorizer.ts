import {
  auth,
  discoverOAuthServerInfo,
  extractWWWAuthenticateParams,
  refreshAuthorization,
} from '@modelcontextprotocol/sdk/client/auth.js';
import {
  InvalidClientError,
  InvalidGrantError,
  UnauthorizedClientError,
} from '@modelcontextprotocol/sdk/server/auth/errors.js';
import { messageOf, UserError } from '../../../system/errors.ts';
import { oneLine } from '../../../system/text.ts';
import { oauthFetch, serverFetch } from '../http-fetch.ts';
import type { HttpLaunch } from '../load.ts';
import { CredentialFile, type Credentials, withExpiry } from './credentials.ts';

type Challenge = ReturnType<typeof extractWWWAuthenticateParams>;

export function joinScopes(...scopes: (string | undefined)[]): string | undefined {
  return [...new Set(scopes.flatMap((scope) => scope?.match(/\S+/g) ?? []))].join(' ') || undefined;
}

/**
 * Adds the saved token to a server's requests, and renews it. The SDK's transports could do this, but they would
 * also register a client and start a sign-in that nobody asked for, and renew without a lock.
 */
export class Authorizer {
  /** Whether a request has failed for want of a sign-in, and none has been served since. */
  needsSignIn = false;
  readonly #name: string;
  readonly #launch: HttpLaunch;
  readonly #env: NodeJS.ProcessEnv;
  readonly #file: CredentialFile;
  /** From the client credentials grant, which needs no user, so it is not stored. */
  #machineToken: string | undefined;

  constructor(name: string, launch: HttpLaunch, env: NodeJS.ProcessEnv) {
    this.#name = name;
    this.#launch = launch;
    this.#env = env;
    this.#file = new CredentialFile(launch.url, env);
  }

  readonly fetch: typeof fetch = async (url, init) => {
    const send = (token: string | undefined): Promise<Response> => {
      const headers = new Headers(init?.headers);
      if (token) headers.set('authorization', `Bearer ${token}`);
      return serverFetch(this.#launch, this.#env)(url, { ...init, headers });
    };
    const token = await this.#token();
    let response = await send(token);
    // A request that was refused has not run, so it is safe to send again.
    if (response.status === 401) {
      await response.body?.cancel();
      const renewed = await this.#renew(token, extractWWWAuthenticateParams(response));
      if (renewed) response = await send(renewed);
    }
    const { error, scope } = extractWWWAuthenticateParams(response);
    const lacksScope = response.status === 403 && error === 'insufficient_scope';
    if (response.ok && init?.method === 'POST') this.needsSignIn = false;
    if (this.#isMachine || (response.status !== 401 && !lacksScope)) return response;
    this.needsSignIn = true;
    await response.body?.cancel();
    if (!lacksScope) throw this.#refusal('HTTP 401. It needs a sign-in, or an Authorization header.');
    await this.#file.update(
      (saved) => saved && { ...saved, wantedScope: joinScopes(saved.wantedScope, saved.tokens.scope, scope) },
    );
    throw this.#refusal(`HTTP 403. It needs more access${scope ? ` (${oneLine(scope)})` : ''}.`);
  };

  get #isMachine(): boolean {
    return this.#launch.oauth?.grant === 'client_credentials';
  }

  #refusal(reason: string): UserError {
    return new UserError(
      `${reason}\nSign in with /mcp login ${this.#name}, or: baton mcp login ${this.#name}`,
    );
  }

  /** Read for each request, so that a sign-in or sign-out in another terminal holds at once. */
  async #token(): Promise<string | undefined> {
    if (this.#isMachine) return this.#machineToken;
    const saved = await this.#file.read();
    const token = saved?.tokens.access_token;
    return saved?.expiresAt && saved.expiresAt < Date.now() ? this.#renew(token, {}) : token;
  }

  async #renew(stale: string | undefined, challenge: Challenge): Promise<string | undefined> {
    if (this.#isMachine) return (this.#machineToken = await this.#grantToMachine(challenge));
    if (!stale) return undefined;
    // Another process may have renewed it meanwhile.
    const renewed = await this.#file.update((saved) =>
      saved && saved.tokens.access_token === stale ? this.#refresh(saved) : saved,
    );
    return renewed?.tokens.access_token;
  }

  /** Resolves to nothing if the sign-in is over. It is kept through any other failure, such as a lost network. */
  async #refresh(saved: Credentials): Promise<Credentials | undefined> {
    const { tokens, tokenEndpoint, authMethods, client, resource } = saved;
    if (!tokens.refresh_token) return undefined;
    try {
      const renewed = await refreshAuthorization(tokenEndpoint, {
        // The SDK reads only these two fields.
        metadata: {
          token_endpoint: tokenEndpoint,
          token_endpoint_auth_methods_supported: authMethods,
        } as never,
        clientInformation: client,
        refreshToken: tokens.refresh_token,
        resource,
        fetchFn: oauthFetch(this.#launch, this.#env),
      });
      return { ...saved, ...withExpiry({ scope: tokens.scope, ...renewed }) };
    } catch (error) {
      const final = [InvalidGrantError, InvalidClientError, UnauthorizedClientError];
      if (final.some((kind) => error instanceof kind)) return undefined;
      throw this.#refusal(`Its sign-in could not be renewed just now: ${oneLine(messageOf(error), 200)}`);
    }
  }

  async #grantToMachine({ resourceMetadataUrl, scope: asked }: Challenge): Promise<string | undefined> {
    const { url, oauth } = this.#launch;
    const {
      clientId = '',
      clientSecret = '',
      privateKey,
      algorithm = 'RS256',
      scopes: scope = asked,
    } = oauth ?? {};
    const { ClientCredentialsProvider, PrivateKeyJwtProvider } =
      await import('@modelcontextprotocol/sdk/client/auth-extensions.js');
    const fetchFn = oauthFetch(this.#launch, this.#env);
    const expectedIssuer =
      oauth?.issuer ||
      (await discoverOAuthServerInfo(url, { resourceMetadataUrl, fetchFn })).authorizationServerUrl;
    const provider = privateKey
      ? new PrivateKeyJwtProvider({ clientId, privateKey, algorithm, scope, expectedIssuer })
      : new ClientCredentialsProvider({ clientId, clientSecret, scope, expectedIssuer });
    await auth(provider, { serverUrl: url, resourceMetadataUrl, fetchFn }).catch((error: unknown) => {
      throw new UserError(`It gave no token: ${oneLine(messageOf(error), 200)}\nCheck its oauth settings.`);
    });
    const tokens = provider.tokens();
    return tokens && withExpiry(tokens).tokens.access_token;
  }
}
