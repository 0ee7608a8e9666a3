import type { Client } from '@modelcontextprotocol/sdk/client/index.js';
import {
  ElicitRequestSchema,
  ElicitRequestURLParamsSchema,
  PromptListChangedNotificationSchema,
} from '@modelcontextprotocol/sdk/types.js';
import { messageOf } from '../../system/errors.ts';
import type { SessionHost } from '../../protocol/feature.ts';
import type { Tool } from '../../protocol/tool.ts';
import { elicit } from './elicitation.ts';
import { type RemotePrompt, remotePrompts } from './prompts.ts';
import { resourceTools } from './resources.ts';
import type { McpServer } from './server.ts';

/** What one server gives a session besides its own tools, and asks of its user. It loads the SDK. */
export class Offerings {
  prompts: RemotePrompt[] = [];
  readonly #server: McpServer;
  readonly #host: SessionHost;
  /** Kept through a restart, as the server's own tools are. */
  #resources: ReturnType<typeof resourceTools> | undefined;
  #listing: Promise<void> = Promise.resolve();
  #questions = new AbortController();

  constructor(server: McpServer, host: SessionHost) {
    this.#server = server;
    this.#host = host;
  }

  /** Resources are listed afresh at each call, so a change to them needs no news. */
  get tools(): Tool[] {
    const { tools } = this.#server;
    return Object.values(this.#resources ?? {}).filter(({ name }) => !tools.some((own) => own.name === name));
  }

  get resourceReader(): Tool | undefined {
    return this.#resources?.read;
  }

  prepare(client: Client): void {
    client.registerCapabilities({ elicitation: { form: {}, url: {} } });
    client.setRequestHandler(ElicitRequestSchema, ({ params }, { signal }) => {
      const withdrawn = AbortSignal.any([signal, this.#questions.signal]);
      return this.#server.whileAsking(
        elicit(this.#server.entry.name, params, (question) => this.#host.ask(question, withdrawn)),
      );
    });
    client.setNotificationHandler(PromptListChangedNotificationSchema, () => this.#listPrompts());
  }

  onConnected(): Promise<void> {
    this.#resources = this.#server.capabilities?.resources && resourceTools(this.#server);
    return this.#listPrompts();
  }

  /** Shows the pages that a call was refused for, and says whether the user opened them all. */
  async showLinks(links: unknown[], signal: AbortSignal): Promise<boolean> {
    for (const link of links) {
      const request = ElicitRequestURLParamsSchema.parse(link);
      const { action } = await elicit(this.#server.entry.name, request, (question) =>
        this.#host.ask(question, signal),
      );
      if (action !== 'accept') return false;
    }
    return true;
  }

  withdrawQuestions(): void {
    this.#questions.abort();
    this.#questions = new AbortController();
  }

  /** One listing at a time, so that the last to be shown is the newest. Never rejects. */
  #listPrompts(): Promise<void> {
    const [server, host] = [this.#server, this.#host];
    return (this.#listing = this.#listing
      .then(async () => {
        if (!server.capabilities?.prompts || server.state !== 'connected') return;
        this.prompts = await remotePrompts(server, host);
        host.emit({ type: 'commands', commands: host.commands() });
      })
      .catch((error: unknown) => {
        if (server.state !== 'connected') return;
        const text = `MCP server ${server.entry.name} did not list its prompts. ${messageOf(error)}`;
        host.tell(text, { level: 'warning', passing: true });
      }));
  }
}
