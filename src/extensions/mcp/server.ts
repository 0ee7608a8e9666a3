import type { Client } from '@modelcontextprotocol/sdk/client/index.js';
import type { Request, ServerCapabilities } from '@modelcontextprotocol/sdk/types.js';
import type { z } from 'zod';
import { expandLaunch, type McpEntry, parseLaunch } from './load.ts';
import { shellEnvironment } from '../../config/environment.ts';
import { messageOf, UserError } from '../../system/errors.ts';
import { plural } from '../../system/text.ts';
import type { Tool } from '../../protocol/tool.ts';
import type { McpConnection, RequestOptions } from './connection.ts';

export interface ServerOptions {
  cwd: string;
  env: NodeJS.ProcessEnv;
  /** The model keys, which a server gets only if its own entry names them. */
  keys: string[];
  /** Declares capabilities and sets handlers on each new client, before it connects. */
  prepare?(client: Client, server: McpServer): void | Promise<void>;
  /** Runs after each handshake, and is waited for before `settled` resolves. It must not reject. */
  onConnected?(server: McpServer): void | Promise<void>;
  onFailure?(server: McpServer): void;
}

/** A configured server, which starts to connect when it is made. */
export class McpServer {
  readonly entry: McpEntry;
  /** Resolves once it has connected or failed. */
  readonly settled: Promise<void>;
  state: 'connecting' | 'connected' | 'failed' | 'closed' = 'connecting';
  tools: Tool[] = [];
  failure: string | undefined;
  readonly #options: ServerOptions;
  #connection: McpConnection | undefined;

  constructor(entry: McpEntry, options: ServerOptions) {
    this.entry = entry;
    this.#options = options;
    this.settled = this.#connect().catch((error: unknown) => this.#fail(messageOf(error)));
  }

  get summary(): string {
    return this.state === 'connected' ? plural(this.tools.length, 'tool') : this.state;
  }

  get capabilities(): ServerCapabilities | undefined {
    return this.#connection?.client.getServerCapabilities();
  }

  get instructions(): string | undefined {
    return this.#connection?.client.getInstructions();
  }

  /** Rejects with a `UserError` that is fit to show. */
  async request<Result>(
    request: Request,
    schema: z.ZodType<Result>,
    options?: RequestOptions,
  ): Promise<Result> {
    if (!this.#connection || this.state !== 'connected')
      throw new UserError(this.failure ?? 'It is not connected.');
    return this.#connection.request(request, schema, options);
  }

  async close(): Promise<void> {
    this.state = 'closed';
    this.tools = [];
    await this.#connection?.close();
  }

  async #connect(): Promise<void> {
    const { cwd, env, keys } = this.#options;
    const launch = expandLaunch(parseLaunch(this.entry), env);
    const { McpConnection } = await import('./connection.ts');
    if (this.state === 'closed') return;
    this.#connection = new McpConnection({
      name: this.entry.name,
      launch,
      cwd,
      env: shellEnvironment(env, { keys }),
      prepare: (client) => this.#options.prepare?.(client, this),
      onTools: (tools) => {
        this.state = 'connected';
        this.tools = tools;
      },
      onFailure: (reason) => this.#fail(reason),
    });
    await this.#connection.open();
    if (this.state === 'connected') await this.#options.onConnected?.(this);
  }

  #fail(reason: string): void {
    if (this.state === 'closed') return;
    this.state = 'failed';
    this.tools = [];
    this.failure = reason;
    this.#options.onFailure?.(this);
  }
}
