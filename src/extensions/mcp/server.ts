import { expandLaunch, type McpEntry, parseLaunch } from './load.ts';
import { shellEnvironment } from '../../config/environment.ts';
import { messageOf } from '../../system/errors.ts';
import { plural } from '../../system/text.ts';
import type { Tool } from '../../protocol/tool.ts';
import type { McpConnection } from './connection.ts';

export interface ServerOptions {
  cwd: string;
  env: NodeJS.ProcessEnv;
  /** The model keys, which a server gets only if its own entry names them. */
  keys: string[];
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
      onTools: (tools) => {
        this.state = 'connected';
        this.tools = tools;
      },
      onFailure: (reason) => this.#fail(reason),
    });
    await this.#connection.open();
  }

  #fail(reason: string): void {
    if (this.state === 'closed') return;
    this.state = 'failed';
    this.tools = [];
    this.failure = reason;
    this.#options.onFailure?.(this);
  }
}
