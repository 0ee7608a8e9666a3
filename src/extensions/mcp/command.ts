import { describeLaunch } from './load.ts';
import { UserError } from '../../system/errors.ts';
import type { SessionHost, SlashCommand } from '../../protocol/feature.ts';
import { oneLine } from '../../system/text.ts';
import type { McpServer } from './server.ts';

export const NO_SERVERS = 'No MCP servers. Add one with: baton mcp add <name> -- <command>';

/** The servers that the settings name now, after starting the one named `restart` afresh. */
type Servers = (restart?: string) => Promise<McpServer[]>;

export function mcpCommand(host: SessionHost, servers: Servers): SlashCommand {
  const tell = (text: string): void => host.tell(text, { passing: true });

  async function named(name: string, restart?: string): Promise<McpServer> {
    const server = (await servers(restart)).find(({ entry }) => entry.name === name);
    if (!server) throw new UserError(`There is no MCP server named ${oneLine(name)}. /mcp lists them.`);
    return server;
  }

  async function reconnect(name: string): Promise<void> {
    const server = await named(name, name);
    tell(`Connecting to ${name}…`);
    void server.settled.then(() => server.state === 'connected' && tell(`${name} · ${server.summary}`));
  }

  async function pick(): Promise<void> {
    const all = await servers();
    if (all.length === 0) return tell(NO_SERVERS);
    const picked = await host.ask({
      kind: 'choice',
      title: 'MCP servers',
      choices: all.map(({ entry, summary }) => ({
        id: entry.name,
        label: oneLine(entry.name),
        detail: `${summary} · ${oneLine(describeLaunch(entry))}`,
      })),
    });
    const server = all.find(({ entry }) => picked.type === 'choice' && entry.name === picked.id);
    if (!server) return;
    const action = await host.ask({
      kind: 'choice',
      title: `${oneLine(server.entry.name)} · ${server.summary}`,
      body: server.failure,
      choices: [
        ...(server.tools.length > 0 ? [{ id: 'tools', label: 'List its tools' }] : []),
        { id: 'reconnect', label: 'Reconnect' },
      ],
    });
    if (action.type !== 'choice') return;
    return action.id === 'tools' ? tell(describeServer(server)) : reconnect(server.entry.name);
  }

  return {
    name: 'mcp',
    summary: 'See MCP servers and their tools, or reconnect one',
    async run(argument) {
      const words = argument.trim();
      const again = /^reconnect\s+(.+)/.exec(words)?.[1];
      if (again) return reconnect(again);
      return words && words !== 'reconnect' ? tell(describeServer(await named(words))) : pick();
    },
  };
}

/** Its state, then why it failed or what it offers. */
export function describeServer({ entry, summary, failure, tools }: McpServer): string {
  const details =
    failure?.split('\n') ?? tools.map((tool) => oneLine(`${tool.name} · ${tool.description}`, 74));
  return [`${oneLine(entry.name)} · ${summary}`, ...details].join('\n  ');
}
