import { realpath } from 'node:fs/promises';
import { fieldsOf, listOf } from '../../system/fields.ts';
import { findRepositoryRoot } from '../../system/repository.ts';
import { plural } from '../../system/text.ts';
import type { Layer } from '../layers.ts';
import { readClaudeSetup } from './claude-settings.ts';
import { readCodexSetup } from './codex-settings.ts';
import type { ImportedFile, ImportContext } from './file.ts';

/** The user's set-up for Claude Code and Codex, read where it lies. */
export interface ImportedSetup {
  /** `claude_setup`, if the user has answered. */
  agreed?: boolean;
  files: ImportedFile[];
  /** The layers that are in force, strongest first. */
  layers: Layer[];
  /** What `claude_setup` switches on here, whether it is on or not. */
  offered: Layer[];
  /** The project's, while it is not trusted. */
  untrusted: Layer[];
  /** The names of MCP servers that Claude Code has switched off here, if the user agreed. */
  disabledServers: string[];
  /** The names of those that it keeps for this project alone, if the user agreed. They beat `.mcp.json`'s. */
  localServers: string[];
}

/** `plugins` are the layers of Claude Code's plugins. */
export async function importSetup(
  given: Omit<ImportContext, 'root'>,
  agreed: boolean | undefined,
  plugins: Layer[],
): Promise<ImportedSetup> {
  const workspace = await realpath(given.workspace).catch(() => given.workspace);
  const context = { ...given, workspace, root: findRepositoryRoot(workspace) };
  const [claude, codex] = await Promise.all([
    readClaudeSetup(context, agreed !== false),
    agreed === false ? [] : readCodexSetup(context),
  ]);
  const files = [...claude.files, ...codex];
  files.forEach(leaveOutBaton);
  const fromPlugins = plugins.map((layer) => {
    const { hooks, mcp_servers: servers = {} } = layer.config;
    const enabled = Object.entries(servers).filter(([name]) => !claude.disabledServers.includes(name));
    const config = { hooks: claude.hooksOff ? undefined : hooks, mcp_servers: Object.fromEntries(enabled) };
    return { ...layer, config };
  });
  const grants = [...files.flatMap((file) => file.grants ?? []), ...fromPlugins].filter(
    (layer) => summaryOf(layer) !== '',
  );
  const offered = grants.filter(({ project }) => !project || context.trusted);
  return {
    agreed,
    files,
    layers: [...files.flatMap((file) => file.guards ?? []), ...(agreed ? offered : [])],
    offered,
    untrusted: grants.filter((layer) => !offered.includes(layer)),
    disabledServers: agreed ? claude.disabledServers : [],
    localServers: agreed ? claude.localServers : [],
  };
}

/** Other agents are given `baton mcp serve` for tools that baton has already, and has rules for. */
function leaveOutBaton({ grants, skipped }: ImportedFile): void {
  const servers = grants?.config.mcp_servers ?? {};
  for (const [name, server] of Object.entries(servers)) {
    const { command, args } = fieldsOf(server);
    if (!/\bbaton\S* mcp serve\b/.test(wordsOf(command, args))) continue;
    delete servers[name];
    skipped.push(`the MCP server ${name}: it is baton itself`);
  }
}

/** Each hook as its event and what it runs. Checking them is left to whoever runs them. */
export function hookLines({ config }: Layer): string[] {
  return Object.entries(fieldsOf(config.hooks)).flatMap(([event, groups]) =>
    listOf(groups)
      .flatMap((group) => listOf(group.hooks))
      .map(({ command, url, type, args }) => `${event}: ${wordsOf(command ?? url ?? type, args)}`),
  );
}

function wordsOf(command: unknown, args: unknown): string {
  return [command, args]
    .flat()
    .filter((word) => typeof word === 'string' || typeof word === 'number')
    .join(' ');
}

/** Such as `2 allow rules, 1 hook`. Empty if the layer has nothing. */
export function summaryOf(layer: Layer): string {
  const { permissions, mcp_servers: servers = {} } = layer.config;
  const counts = {
    'deny rule': permissions?.deny?.length,
    'ask rule': permissions?.ask?.length,
    'allow rule': permissions?.allow?.length,
    hook: hookLines(layer).length,
    'MCP server': Object.keys(servers).length,
  };
  return Object.entries(counts)
    .flatMap(([noun, count]) => (count ? plural(count, noun) : []))
    .join(', ');
}
