import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { readFile, rm } from 'node:fs/promises';
import { join } from 'node:path';
import {
  OAuthClientInformationSchema,
  type OAuthTokens,
  OAuthTokensSchema,
} from '@modelcontextprotocol/sdk/shared/auth.js';
import { z } from 'zod';
import { concealEverywhere } from '../../../config/conceal.ts';
import { locatePaths } from '../../../config/paths.ts';
import { whileLocked } from '../../../store/session-lock.ts';
import { writePrivateFile } from '../../../system/private-file.ts';

const BUSY = 'Another baton is still renewing this sign-in. Try again.';

const credentialsSchema = z.object({
  tokens: OAuthTokensSchema,
  /** Epoch milliseconds. */
  expiresAt: z.number().optional(),
  client: OAuthClientInformationSchema.extend({ token_endpoint_auth_method: z.string().optional() }),
  /** Fixed at the sign-in, so that the server cannot later have the refresh token sent elsewhere. */
  tokenEndpoint: z.string(),
  authMethods: z.array(z.string()).optional(),
  resource: z.string().optional(),
  /** What to ask for at the next sign-in, once the server has wanted more than was granted. */
  wantedScope: z.string().optional(),
});
export type Credentials = z.infer<typeof credentialsSchema>;

export function withExpiry(tokens: OAuthTokens): Pick<Credentials, 'tokens' | 'expiresAt'> {
  concealTokens(tokens);
  return { tokens, expiresAt: tokens.expires_in ? Date.now() + tokens.expires_in * 1000 : undefined };
}

function concealTokens({ access_token, refresh_token = '', id_token = '' }: OAuthTokens): void {
  concealEverywhere([access_token, refresh_token, id_token]);
}

/**
 * The sign-in to one server, in the data folder, which the sandbox hides. It is found by URL and never by name, so a
 * project that gives its own server the name of one of the user's gets no token.
 */
export class CredentialFile {
  readonly #path: string;

  constructor(url: string, env: NodeJS.ProcessEnv) {
    const digest = createHash('sha256').update(new URL(url).href).digest('hex').slice(0, 32);
    this.#path = join(locatePaths(env).dataDir, 'mcp-oauth', `${digest}.json`);
  }

  /** A damaged file counts as none: signing in again replaces it. */
  async read(): Promise<Credentials | undefined> {
    const saved = await readFile(this.#path, 'utf8')
      .then((text) => credentialsSchema.parse(JSON.parse(text)))
      .catch(() => undefined);
    if (!saved) return undefined;
    concealTokens(saved.tokens);
    concealEverywhere([saved.client.client_secret ?? '']);
    return saved;
  }

  /** One process at a time, since a refresh token may be good for one use only. */
  update(
    change: (saved: Credentials | undefined) => Promise<Credentials | undefined> | Credentials | undefined,
  ): Promise<Credentials | undefined> {
    return whileLocked(`${this.#path}.lock`, BUSY, async () => {
      const saved = await this.read();
      const next = await change(saved);
      if (!next) await rm(this.#path, { force: true });
      else if (next !== saved) await writePrivateFile(this.#path, JSON.stringify(next));
      return next;
    });
  }

  /** Resolves to whether there was a sign-in. */
  async remove(): Promise<boolean> {
    if (!existsSync(this.#path)) return false;
    await this.update(() => undefined);
    return true;
  }
}
