import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { setTimeout as delay } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { loadMcpServers, withEditorServers } from './load.ts';
import type { Paths } from '../../config/paths.ts';
import type { Settings } from '../../config/settings.ts';
import { messageOf } from '../../system/errors.ts';
import type { AgentEvent } from '../../protocol/event.ts';
import type {
  ApprovedCall,
  Feature,
  SessionHost,
  SlashCommand,
  TurnContext,
} from '../../protocol/feature.ts';
import type { Tool, ToolResult } from '../../protocol/tool.ts';
import type { Item } from '../../protocol/transcript.ts';
import { mcpCommand } from './command.ts';
import { instructionsNotice } from './instructions.ts';
import { serverPrefix } from './names.ts';
import type { Offerings } from './offerings.ts';
import type { RemotePrompt } from './prompts.ts';
import { McpServer, type ServerOptions } from './server.ts';

/** How long after a server's start a prompt still waits for its tools. */
const GRACE_MS = 5000;
/** Longer, because another vendor's agent lists its tools only once. */
const BRIDGE_GRACE_MS = 15_000;
const PROMPT_COMMAND = /^\/(mcp__[\w-]+)(?:\s+(.*))?$/s;

export interface McpOptions {
  paths: Paths;
  env: NodeJS.ProcessEnv;
  settings: Pick<Settings, 'trusted' | 'keys'>;
  /** Whether this session could use any tool of the server with that prefix. */
  wants(prefix: string): boolean;
  /** Leaves unsaid, at the start, which files were passed over: a trust question or a parent says it. */
  quiet: boolean;
  /** Its messages are written by a model, so they run no server's prompt. */
  isChild: boolean;
  /** Those that an editor gave the session, by name. */
  editorServers?: Record<string, unknown>;
  /** Leaves out the servers in the settings, for another vendor's agent that has its own. */
  editorOnly?: boolean;
}

/** The tools, prompts, resources and instructions of the user's MCP servers. */
export class McpFeature implements Feature {
  readonly #host: SessionHost;
  readonly #options: McpOptions;
  readonly #offerings = new WeakMap<McpServer, Offerings>();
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
    return this.#live().flatMap((server) => [...server.tools, ...(this.#offerings.get(server)?.tools ?? [])]);
  }

  async bridgedTools(): Promise<Tool[]> {
    await this.#syncing;
    const settled = Promise.all(this.#servers.map((server) => server.settled));
    await Promise.race([settled, delay(BRIDGE_GRACE_MS, undefined, { ref: false })]);
    for (const { entry, state } of this.#servers) {
      if (state === 'connecting')
        this.#warn(`MCP server ${entry.name} is slow to connect, so the agent starts without it.`);
    }
    return this.tools();
  }

  mayAddTools(): boolean {
    return this.#servers.length > 0;
  }

  commands(): SlashCommand[] {
    // The agent has a `/mcp` of its own.
    if (this.#options.editorOnly) return [];
    return [
      mcpCommand(this.#host, async (restart) => {
        await this.sync({ restart });
        return this.#servers;
      }),
      // Like a custom command, it is an ordinary message that gains its text on delivery.
      ...this.#prompts().map(({ name, summary, argument }): SlashCommand => ({
        name,
        summary,
        argument,
        run: (typed) => this.#host.post({ id: randomUUID(), text: `/${name} ${typed}`.trim() }),
      })),
    ];
  }

  observe(event: AgentEvent): void {
    if (event.type !== 'run-end') return;
    for (const server of this.#servers) this.#offerings.get(server)?.withdrawQuestions();
  }

  async beforeTurn(
    text: string,
    signal: AbortSignal,
  ): Promise<TurnContext | { refusal: string } | undefined> {
    if (this.#options.editorOnly) return undefined;
    await this.#awaitServers(signal);
    const [, name, typed = ''] = PROMPT_COMMAND.exec(text.trim()) ?? [];
    if (!name || this.#options.isChild) return undefined;
    const prompt = this.#prompts().find((each) => each.name === name);
    if (!prompt)
      return { refusal: `No connected MCP server has the prompt /${name}. /mcp lists the servers.` };
    return prompt.expand(typed, signal).catch((error: unknown) => ({ refusal: messageOf(error) }));
  }

  beforeRequest(context: readonly Item[]): TurnContext | undefined {
    return instructionsNotice(this.#live(), context);
  }

  async afterCall(
    { name }: ApprovedCall,
    { metadata }: ToolResult,
    signal: AbortSignal,
  ): Promise<{ note: string } | undefined> {
    if (!Array.isArray(metadata?.links)) return undefined;
    const server = this.#servers.find(({ tools }) => tools.some((tool) => tool.name === name));
    const offerings = server && this.#offerings.get(server);
    if (!offerings) return undefined;
    const opened = await offerings.showLinks(metadata.links, signal).catch(() => false);
    return { note: opened ? 'The user has opened it. Call the tool again.' : 'The user did not open it.' };
  }

  /** The call that reads what `@server:uri` names, if that server has resources. */
  async resourceCall(
    mention: string,
    signal: AbortSignal,
  ): Promise<{ tool: Tool; args: { uri: string } } | undefined> {
    await this.#syncing;
    const server = this.#servers.find(({ entry }) => mention.startsWith(`${entry.name}:`));
    if (!server) return undefined;
    await this.#awaitServers(signal);
    const tool = this.#offerings.get(server)?.resourceReader;
    const uri = mention.slice(server.entry.name.length + 1);
    return tool && { tool, args: { uri } };
  }

  #live(): McpServer[] {
    return this.#servers.filter(({ state }) => state !== 'failed' && state !== 'closed');
  }

  #prompts(): RemotePrompt[] {
    return this.#live().flatMap((server) => this.#offerings.get(server)?.prompts ?? []);
  }

  async #awaitServers(signal: AbortSignal): Promise<void> {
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
    const { paths, env, settings, wants, editorServers, editorOnly } = this.#options;
    const { workspace } = this.#host.info;
    const { entries, warnings } = editorOnly
      ? { entries: [], warnings: [] }
      : await loadMcpServers({ paths, env, workspace, trusted: settings.trusted });
    if (!quiet) for (const warning of warnings) this.#warn(warning);
    const wanted = withEditorServers(entries, editorServers).filter(({ name }) => wants(serverPrefix(name)));
    const kept = this.#servers.filter(
      ({ entry }) => entry.name !== restart && wanted.some((each) => isDeepStrictEqual(each, entry)),
    );
    // The old process may hold a lock or a port that the new one needs.
    await Promise.all(this.#servers.filter((each) => !kept.includes(each)).map((each) => each.close()));
    if (this.#closed) return;

    if (wanted.length > kept.length) this.#grace = delay(GRACE_MS, undefined, { ref: false });
    const hadPrompts = this.#servers.some((server) => this.#offerings.get(server)?.prompts.length);
    this.#servers = wanted.map(
      (entry) =>
        kept.find((server) => server.entry.name === entry.name) ??
        new McpServer(entry, { cwd: workspace, env, keys: settings.keys, ...this.#handlers }),
    );
    if (hadPrompts) this.#showCommands();
  }

  readonly #handlers: Pick<ServerOptions, 'prepare' | 'onConnected' | 'onFailure'> = {
    prepare: async (client, server) => {
      const { Offerings } = await import('./offerings.ts');
      const offerings = this.#offerings.get(server) ?? new Offerings(server, this.#host);
      this.#offerings.set(server, offerings);
      offerings.prepare(client);
    },
    onConnected: (server) => this.#offerings.get(server)?.onConnected(),
    onFailure: (server) => {
      this.#warn(`MCP server ${server.entry.name} failed; /mcp can reconnect it.\n${server.failure}`);
      if (this.#offerings.get(server)?.prompts.length) this.#showCommands();
    },
  };

  #showCommands(): void {
    if (!this.#closed) this.#host.emit({ type: 'commands', commands: this.#host.commands() });
  }

  #warn(text: string): void {
    if (!this.#closed) this.#host.tell(text, { level: 'warning', passing: true });
  }
}
