import { describeLaunch, ignoredFields, type McpEntry } from './load.ts';
import { UserError } from '../../system/errors.ts';
import type { SessionHost, SlashCommand } from '../../protocol/feature.ts';
import { oneLine } from '../../system/text.ts';
import type { McpServer } from './server.ts';

export const NO_SERVERS = 'No MCP servers. Add one with: baton mcp add <name> -- <command>';
export const PASTE_ADDRESS =
  'If the browser is on another machine, it ends at a page that does not load. Paste that page’s address here.';
export const WRONG_ADDRESS = 'That address is not from this sign-in. Paste all of it, with code= and state=.';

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

  async function login(name: string): Promise<void> {
    const server = await named(name);
    await server.signIn({
      browser: true,
      // As a link it can be opened, although the screen breaks it into lines.
      show: (url) =>
        host.tell(`If no browser opens, sign in at <${url}>`, { format: 'markdown', passing: true }),
      async paste(again, signal) {
        const answer = await host.ask(
          {
            kind: 'choice',
            title: `Waiting for you to sign in to ${oneLine(name)}`,
            body: again ? WRONG_ADDRESS : PASTE_ADDRESS,
            choices: [
              { id: 'paste', label: 'Address', input: { placeholder: 'http://127.0.0.1:…/callback?code=…' } },
            ],
          },
          signal,
        );
        return answer.type === 'choice' ? (answer.text ?? '') : undefined;
      },
    });
    return reconnect(name);
  }

  async function logout(name: string): Promise<void> {
    const wasSignedIn = await (await named(name)).signOut();
    tell(describeSignOut(name, wasSignedIn));
    if (wasSignedIn) await named(name, name);
  }

  const actions = new Map(Object.entries({ reconnect, login, logout }));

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
    const signIn = { id: 'login', label: 'Sign in' };
    const isRemote = /^https?:/i.test(describeLaunch(server.entry));
    const action = await host.ask({
      kind: 'choice',
      title: `${oneLine(server.entry.name)} · ${server.summary}`,
      body: server.failure,
      choices: [
        ...(server.needsSignIn ? [signIn] : []),
        ...(server.tools.length > 0 ? [{ id: 'tools', label: 'List its tools' }] : []),
        { id: 'reconnect', label: 'Reconnect' },
        ...(isRemote && !server.needsSignIn ? [signIn, { id: 'logout', label: 'Sign out' }] : []),
      ],
    });
    if (action.type !== 'choice') return;
    return action.id === 'tools' ? tell(describeServer(server)) : actions.get(action.id)?.(server.entry.name);
  }

  return {
    name: 'mcp',
    summary: 'See MCP servers and their tools, reconnect one, or sign in',
    async run(argument) {
      const words = argument.trim();
      const [, verb = '', name] = /^(\S+)(?:\s+(.+))?$/.exec(words) ?? [];
      const action = actions.get(verb);
      if (action && name) return action(name);
      return words && !action ? tell(describeServer(await named(words))) : pick();
    },
  };
}

/** Its state, then why it failed or what it offers. */
export function describeServer({ entry, summary, failure, tools }: McpServer): string {
  const details =
    failure?.split('\n') ?? tools.map((tool) => oneLine(`${tool.name} · ${tool.description}`, 74));
  return [`${oneLine(entry.name)} · ${summary}`, ...describeIgnored(entry), ...details].join('\n  ');
}

export function describeIgnored(entry: McpEntry): string[] {
  const fields = ignoredFields(entry);
  return fields.length > 0 ? [`baton has no use for its ${oneLine(fields.join(', '), 200)}.`] : [];
}

export function describeSignOut(name: string, wasSignedIn: boolean): string {
  return wasSignedIn ? `Signed out of ${oneLine(name)}.` : `You were not signed in to ${oneLine(name)}.`;
}
