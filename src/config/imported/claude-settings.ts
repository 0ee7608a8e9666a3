import { readdir, realpath } from 'node:fs/promises';
import { join } from 'node:path';
import type { RuleKind } from '../../protocol/rules.ts';
import { type Fields, fieldsOf, isFields } from '../../system/fields.ts';
import { foldersDownTo } from '../../system/repository.ts';
import { oneLine } from '../../system/text.ts';
import { claudeHome } from '../agent-homes.ts';
import { translateRule } from './claude-rules.ts';
import { type ImportedFile, type ImportContext, readSettingsJson, unreadable } from './file.ts';

const MANAGED =
  process.platform === 'darwin' ? '/Library/Application Support/ClaudeCode' : '/etc/claude-code';
const USED = new Set(
  `$schema permissions hooks enabledPlugins disableAllHooks allowManagedHooksOnly allowManagedPermissionRulesOnly
  disabledMcpjsonServers permissions.allow permissions.ask permissions.deny`.split(/\s+/),
);

interface Location {
  path: string;
  scope: 'managed' | 'project' | 'user';
  /** Where a path with one leading `/` starts. */
  folder: string;
  /** Claude Code would not read it from here. Its guards hold all the same, so that a sub-folder lifts none. */
  guardsOnly?: boolean;
}

type Found = Location & { fields: Fields };

export interface ClaudeSetup {
  /** Strongest first. */
  files: ImportedFile[];
  /** Whether Claude Code would run no hook of a plugin's. */
  hooksOff: boolean;
  disabledServers: string[];
  localServers: string[];
}

/** Claude Code's settings files, and the MCP servers in `~/.claude.json`. Never rejects. */
export async function readClaudeSetup(context: ImportContext, wantsServers: boolean): Promise<ClaudeSetup> {
  const { env, home, trusted } = context;
  const folder = claudeHome({ env, paths: { home } });
  const reads = await Promise.all(
    (await locations(context, folder)).map((location) =>
      readSettingsJson(location.path).then(
        (fields): Found[] => (fields ? [{ ...location, fields }] : []),
        (error: unknown) => [unreadable(location.path, error, 'deny rules and other settings')],
      ),
    ),
  );
  // Hooks can be guards, so a project must be trusted to switch them off.
  const inForce = reads
    .flat()
    .filter((each) => 'fields' in each)
    .filter(({ scope, guardsOnly }) => !guardsOnly && (trusted || scope !== 'project'));
  const isManaged = (key: string): boolean =>
    inForce.some(({ scope, fields }) => scope === 'managed' && fields[key] === true);
  const hooksOff =
    isManaged('allowManagedHooksOnly') ||
    inForce.find(({ fields }) => 'disableAllHooks' in fields)?.fields.disableAllHooks === true;
  const files = reads.flat().map((each) => {
    if (!('fields' in each)) return each;
    return each.scope === 'managed'
      ? importSettings(each, { hooks: !isManaged('disableAllHooks'), allow: true })
      : importSettings(each, { hooks: !hooksOff, allow: !isManaged('allowManagedPermissionRulesOnly') });
  });
  const state = wantsServers
    ? await readServers(join(env.CLAUDE_CONFIG_DIR ? folder : home, '.claude.json'), context)
    : undefined;
  return {
    files: [...files, ...(state?.files ?? [])],
    hooksOff,
    disabledServers: [
      ...inForce.flatMap(({ fields }) => stringsIn(fields.disabledMcpjsonServers)),
      ...(state?.disabled ?? []),
    ],
    localServers: state?.local ?? [],
  };
}

async function locations(
  { workspace, root, managed = MANAGED }: ImportContext,
  own: string,
): Promise<Location[]> {
  const dropIns = (await readdir(join(managed, 'managed-settings.d')).catch(() => []))
    .filter((name) => /^[^.].*\.json$/.test(name))
    .sort()
    .map((name) => join('managed-settings.d', name));
  const ownFolder = await realpath(own).catch(() => own);
  const project = foldersDownTo(workspace, root)
    .toReversed()
    .flatMap((folder) =>
      ['settings.local.json', 'settings.json'].map((name): Location => {
        const isRead = folder === workspace || (folder === root && name === 'settings.local.json');
        return { path: join(folder, '.claude', name), scope: 'project', folder, guardsOnly: !isRead };
      }),
    );
  const user = join(own, 'settings.json');
  return [
    ...['managed-settings.json', ...dropIns]
      .toReversed()
      .map((name): Location => ({ path: join(managed, name), scope: 'managed', folder: workspace })),
    // From the home folder, the user's own file looks like a project's.
    ...project.filter(({ path }) => path !== user && path !== join(ownFolder, 'settings.json')),
    { path: user, scope: 'user', folder: ownFolder },
  ];
}

function importSettings(
  { path, scope, folder, guardsOnly, fields }: Found,
  takes: { hooks: boolean; allow: boolean },
): ImportedFile {
  const warnings: string[] = [];
  const skipped: string[] = [];
  const permissions = fieldsOf(fields.permissions);
  if (fields.permissions && !isFields(fields.permissions))
    warnings.push(`No rule in ${path} applies: permissions must hold the lists allow, ask and deny.`);

  function rules(kind: RuleKind): string[] {
    const slash = scope === 'user' ? `/${folder}/` : './';
    // A lone rule that was meant as a list still guards.
    return [permissions[kind] ?? []].flat().flatMap((rule) => {
      const result = translateRule(rule, kind, slash);
      if ('rules' in result) return result.rules;
      const named = `${kind} rule ${oneLine(typeof rule === 'string' ? rule : JSON.stringify(rule), 100)}`;
      if (kind === 'allow') skipped.push(`the ${named}: ${result.fault}`);
      else warnings.push(`The ${named} in ${path} does not apply: ${result.fault}.`);
      return [];
    });
  }

  const layer = { source: path, ...(scope === 'project' && { project: folder }) };
  const guards = { ...layer, config: { permissions: { deny: rules('deny'), ask: rules('ask') } } };
  const unused = [...Object.keys(fields), ...Object.keys(permissions).map((key) => `permissions.${key}`)]
    .filter((key) => !USED.has(key))
    .join(', ');
  if (unused) skipped.push(`${unused}, which baton does not use`);
  const why = guardsOnly ? 'Claude Code reads them only in their own folder' : 'a setting turns them off';
  const [hooks, allow] = [takes.hooks && !guardsOnly, takes.allow && !guardsOnly];
  if (fields.hooks && !hooks) skipped.push(`its hooks: ${why}`);
  if (permissions.allow && !allow) skipped.push(`its allow rules: ${why}`);
  const config = {
    permissions: { allow: allow ? rules('allow') : [] },
    hooks: hooks ? fields.hooks : undefined,
  };
  return { path, guards, grants: { ...layer, runBy: 'claude', config }, warnings, skipped };
}

/** The file also holds the user's account, so nothing but the servers and their switches is kept. */
async function readServers(
  path: string,
  { workspace, root }: ImportContext,
): Promise<{ files: ImportedFile[]; disabled?: string[]; local?: string[] }> {
  try {
    const state = await readSettingsJson(path);
    if (!state) return { files: [] };
    const here = fieldsOf(fieldsOf(state.projects)[root ?? workspace]);
    const disabled = [...stringsIn(here.disabledMcpServers), ...stringsIn(here.disabledMcpjsonServers)];
    const servers = { ...fieldsOf(state.mcpServers), ...fieldsOf(here.mcpServers) };
    const skipped = stringsIn(here.disabledMcpServers).filter((name) => Object.hasOwn(servers, name));
    for (const name of skipped) delete servers[name];
    const file: ImportedFile = {
      path,
      grants: { source: path, runBy: 'claude', config: { mcp_servers: servers } },
      warnings: [],
      skipped: skipped.map((name) => `the MCP server ${name}: it is disabled in this project`),
    };
    return { files: [file], disabled, local: Object.keys(fieldsOf(here.mcpServers)) };
  } catch (error) {
    return { files: [unreadable(path, error, 'MCP servers')] };
  }
}

function stringsIn(list: unknown): string[] {
  return Array.isArray(list) ? list.filter((name) => typeof name === 'string') : [];
}
