import { once } from 'node:events';
import { setTimeout as delay } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { loadMcpServers } from './load.ts';
import type { Paths } from '../../config/paths.ts';
import type { Settings } from '../../config/settings.ts';
import { messageOf } from '../../system/errors.ts';
import type { Feature, SessionHost, SlashCommand } from '../../protocol/feature.ts';
import type { Tool } from '../../protocol/tool.ts';
import { mcpCommand } from './command.ts';
import { serverPrefix } from './names.ts';
import { McpServer } from './server.ts';

/** How long after a server's start a prompt still waits for its tools. */
const GRACE_MS = 5000;

export interface McpOptions {
  paths: Paths;
  env: NodeJS.ProcessEnv;
  settings: Pick<Settings, 'trusted' | 'keys'>;
  /** Whether this session could use any tool of the server with that prefix. */
  wants(prefix: string): boolean;
  /** Leaves unsaid, at the start, which files were passed over: a trust question or a parent says it. */
  quiet: boolean;
}

/** The tools of the user's MCP servers. */
export class McpFeature implements Feature {
  readonly #host: SessionHost;
  readonly #options: McpOptions;
  #servers: McpServer[] = [];
  #syncing: Promise<void> = Promise.resolve();
  #grace: Promise<void> | undefined;
  #closed = false;

  constructor(host: SessionHost, options: McpOptions) {
    this.#host = host;
    this.#options = options;
  }

  open(): void {
    void this.sync({ quiet: this.#options.quiet });
  }

  tools(): Tool[] {
    return this.#servers.flatMap(({ tools }) => tools);
  }

  mayAddTools(): boolean {
    return this.#servers.length > 0;
  }

  commands(): SlashCommand[] {
    return [
      mcpCommand(this.#host, async (restart) => {
        await this.sync({ restart });
        return this.#servers;
      }),
    ];
  }

  async beforeTurn(_prompt: string, signal: AbortSignal): Promise<undefined> {
    await this.#syncing;
    const grace = this.#grace;
    if (!grace || signal.aborted) return;
    await Promise.race([
      Promise.all(this.#servers.map(({ settled }) => settled)),
      grace,
      once(signal, 'abort'),
    ]);
    if (signal.aborted) return;
    this.#grace = undefined;
    for (const { entry, state } of this.#servers) {
      if (state === 'connecting')
        this.#warn(`MCP server ${entry.name} is still connecting. Its tools will follow.`);
    }
  }

  /** Reads the settings again, then starts and stops servers to match. Never rejects. */
  sync({ restart, quiet }: { restart?: string; quiet?: boolean } = {}): Promise<void> {
    return (this.#syncing = this.#syncing
      .then(() => this.#match(restart, quiet))
      .catch((error: unknown) => this.#warn(messageOf(error))));
  }

  async close(): Promise<void> {
    this.#closed = true;
    await this.#syncing;
    await Promise.all(this.#servers.map((server) => server.close()));
  }

  async #match(restart: string | undefined, quiet = false): Promise<void> {
    const { paths, env, settings, wants } = this.#options;
    const { workspace } = this.#host.info;
    const { entries, warnings } = await loadMcpServers({ paths, env, workspace, trusted: settings.trusted });
    if (!quiet) for (const warning of warnings) this.#warn(warning);
    const wanted = entries.filter(({ name }) => wants(serverPrefix(name)));
    const kept = this.#servers.filter(
      ({ entry }) => entry.name !== restart && wanted.some((each) => isDeepStrictEqual(each, entry)),
    );
    // The old process may hold a lock or a port that the new one needs.
    await Promise.all(this.#servers.filter((each) => !kept.includes(each)).map((each) => each.close()));
    if (this.#closed) return;

    if (wanted.length > kept.length) this.#grace = delay(GRACE_MS, undefined, { ref: false });
    const onFailure = ({ entry, failure }: McpServer): void =>
      this.#warn(`MCP server ${entry.name} failed; /mcp can reconnect it.\n${failure}`);
    this.#servers = wanted.map(
      (entry) =>
        kept.find((server) => server.entry.name === entry.name) ??
        new McpServer(entry, { cwd: workspace, env, keys: settings.keys, onFailure }),
    );
  }

  #warn(text: string): void {
    if (!this.#closed) this.#host.tell(text, { level: 'warning', passing: true });
  }
}
