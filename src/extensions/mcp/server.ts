import { addAbortListener } from 'node:events';
import { mkdir } from 'node:fs/promises';
import { resolve } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import type { Client } from '@modelcontextprotocol/sdk/client/index.js';
import type { Request, ServerCapabilities } from '@modelcontextprotocol/sdk/types.js';
import type { z } from 'zod';
import { launchOf, type McpEntry } from './load.ts';
import { shellEnvironment } from '../../config/environment.ts';
import { messageOf, UserError } from '../../system/errors.ts';
import { isFolder } from '../../system/folder.ts';
import { oneLine, plural } from '../../system/text.ts';
import type { Tool } from '../../protocol/tool.ts';
import type { McpConnection, RequestOptions } from './connection.ts';
import type { SignInPrompt } from './oauth/sign-in.ts';

const RESTART_DELAYS_MS = [0, 1000, 2000, 4000, 8000];
/** A server that has lasted this long, or has answered a call, has all its restarts again. */
const STABLE_MS = 60_000;

export interface ServerOptions {
  cwd: string;
  env: NodeJS.ProcessEnv;
  /** The model keys, which a server gets only if its own entry names them. */
  keys: string[];
  /** The wait before each restart in a row. After the last, the server has failed. */
  restartDelays?: number[];
  /** Declares capabilities and sets handlers on each new client, before it connects. */
  prepare?(client: Client, server: McpServer): void | Promise<void>;
  /** Runs after each handshake, and is waited for before `settled` resolves. It must not reject. */
  onConnected?(server: McpServer): void | Promise<void>;
  onFailure?(server: McpServer): void;
}

/** A configured server. It starts to connect when it is made, and connects again if a working connection is lost. */
export class McpServer {
  readonly entry: McpEntry;
  /** Resolves once it has first connected or failed. */
  readonly settled: Promise<void>;
  state: 'connecting' | 'connected' | 'failed' | 'closed' = 'connecting';
  /** Kept through a restart, so that the model's list of tools stays the same. */
  tools: Tool[] = [];
  failure: string | undefined;
  readonly #options: ServerOptions;
  readonly #closed = new AbortController();
  #connection: McpConnection | undefined;
  #attempt: Promise<void>;
  #connectedAt = 0;
  #restarts = 0;

  constructor(entry: McpEntry, options: ServerOptions) {
    this.entry = entry;
    this.#options = options;
    this.settled = this.#attempt = this.#connect().catch((error: unknown) => this.#fail(messageOf(error)));
  }

  get summary(): string {
    if (this.state === 'connected') return plural(this.tools.length, 'tool');
    return this.state === 'failed' && this.needsSignIn ? 'needs sign-in' : this.state;
  }

  get needsSignIn(): boolean {
    return this.#connection?.needsSignIn ?? false;
  }

  get capabilities(): ServerCapabilities | undefined {
    return this.#connection?.client.getServerCapabilities();
  }

  get instructions(): string | undefined {
    return this.#connection?.client.getInstructions();
  }

  /** Waits for a restart, and sends again only what cannot have run. Rejects with a `UserError` that is fit to show. */
  async request<Result>(
    request: Request,
    schema: z.ZodType<Result>,
    options: RequestOptions = {},
  ): Promise<Result> {
    for (let isRetry = false; ; isRetry = true) {
      const delivery = await (await this.#connected(options.signal)).request(request, schema, options);
      if ('result' in delivery) {
        if (request.method === 'tools/call') this.#restarts = 0;
        return delivery.result;
      }
      if (isRetry) throw new UserError(delivery.undelivered);
    }
  }

  whileAsking<Result>(asking: Promise<Result>): Promise<Result> {
    return this.#connection?.whileAsking(asking) ?? asking;
  }

  async signIn(prompt: SignInPrompt): Promise<void> {
    const { cwd, env } = this.#options;
    await (await import('./oauth/sign-in.ts')).signIn(launchOf(this.entry, cwd, env), env, prompt);
  }

  async signOut(): Promise<boolean> {
    const { cwd, env } = this.#options;
    return (await import('./oauth/sign-in.ts')).signOut(launchOf(this.entry, cwd, env), env);
  }

  async close(): Promise<void> {
    this.state = 'closed';
    this.tools = [];
    this.#closed.abort();
    await this.#connection?.close();
  }

  async #connected(signal = this.#closed.signal): Promise<McpConnection> {
    while (this.state === 'connecting' && !signal.aborted) {
      await new Promise((wake) => {
        const listener = addAbortListener(signal, wake);
        void this.#attempt.then(wake).finally(() => listener[Symbol.dispose]());
      });
    }
    if (signal.aborted) throw new UserError('The call was interrupted.');
    if (this.state === 'connected' && this.#connection) return this.#connection;
    throw new UserError(this.failure ?? 'It is not connected.');
  }

  async #connect(): Promise<void> {
    const { cwd, env, keys, prepare, onConnected } = this.#options;
    const { name, plugin } = this.entry;
    const launch = launchOf(this.entry, cwd, env);
    if ('command' in launch && launch.cwd && !(await isFolder(resolve(cwd, launch.cwd))))
      throw new UserError(`Its cwd, ${oneLine(launch.cwd)}, is not a folder.`);
    if (plugin) await mkdir(plugin.data, { recursive: true, mode: 0o700 });
    const { McpConnection } = await import('./connection.ts');
    if (this.state === 'closed') return;
    const connection = (this.#connection = new McpConnection({
      name,
      launch,
      cwd,
      env: shellEnvironment(env, { keys }),
      prepare: (client) => prepare?.(client, this),
      request: (...request) => this.request(...request),
      onTools: (tools) => {
        if (this.state === 'connecting') this.#connectedAt = Date.now();
        this.state = 'connected';
        this.tools = tools;
      },
      onFailure: (reason) => this.#restart(reason),
    }));
    await connection.open();
    if (this.state === 'connected' && this.#connection === connection) await onConnected?.(this);
  }

  /** A server that never worked is not tried again, since its entry is the likely cause. */
  #restart(reason: string): void {
    if (this.state === 'connected' && Date.now() - this.#connectedAt > STABLE_MS) this.#restarts = 0;
    if (this.state === 'closed' || !this.#connectedAt || this.needsSignIn) return this.#fail(reason);
    const wait = (this.#options.restartDelays ?? RESTART_DELAYS_MS)[this.#restarts];
    if (wait === undefined)
      return this.#fail(`${reason}\nbaton gave up after ${plural(this.#restarts, 'restart')}.`);
    this.#restarts++;
    this.state = 'connecting';
    // The old process may hold a lock or a port that the new one needs.
    this.#attempt = Promise.all([
      this.#connection?.close(),
      delay(wait, undefined, { signal: this.#closed.signal }),
    ])
      .then(() => this.#connect())
      .catch((error: unknown) => this.#fail(messageOf(error)));
  }

  #fail(reason: string): void {
    if (this.state === 'closed') return;
    this.state = 'failed';
    this.tools = [];
    this.failure = reason;
    this.#options.onFailure?.(this);
  }
}
