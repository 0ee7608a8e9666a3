import { pluginFiles } from '../../config/plugins/files.ts';
import type { Manifest } from '../../config/plugins/manifest.ts';
import { type Fields, fieldsOf, listOf, stringOf } from '../../system/fields.ts';
import { readText } from '../../system/read-text.ts';
import { oneLine, plural, visibleLine } from '../../system/text.ts';

/** What a plugin adds, for people: names, the start of each fragment, and in full whatever runs. */
export interface Contents {
  skills: string[];
  commands: string[];
  agents: string[];
  prompts: string[];
  hooks: string[];
  servers: string[];
}

const NOUNS: [keyof Contents, string][] = [
  ['skills', 'skill'],
  ['commands', 'command'],
  ['agents', 'agent'],
  ['prompts', 'prompt fragment'],
  ['hooks', 'hook'],
  ['servers', 'MCP server'],
];

export async function contentsOf(plugin: Manifest): Promise<Contents> {
  const names = async (kind: 'skills' | 'commands' | 'agents'): Promise<string[]> =>
    (await pluginFiles(plugin, kind)).map(({ name }) => oneLine(name));
  const starts = plugin.prompts.map(async (path) => oneLine((await readText(path, 1024))?.text ?? '', 70));
  return {
    skills: await names('skills'),
    commands: await names('commands'),
    agents: await names('agents'),
    prompts: await Promise.all(starts),
    hooks: Object.entries(plugin.hooks).flatMap(([event, groups]) =>
      listOf(groups).flatMap(({ matcher, hooks }) =>
        listOf(hooks).map((hook) =>
          visibleLine(`${event}${matcher ? ` (${matcher})` : ''}: ${actionOf(hook)}`),
        ),
      ),
    ),
    servers: Object.entries(plugin.mcpServers).map(([name, server]) =>
      visibleLine(`${name}: ${actionOf(fieldsOf(server))}`),
    ),
  };
}

/** Variables and headers are shown too: they can change what runs, or send a key away. */
function actionOf({ env, command, args, url, headers, type }: Fields): string {
  const words = [
    ...Object.entries(fieldsOf(env)).map(([name, value]) => `${name}=${value}`),
    ...[command, args, url].flat().filter((word) => word != null),
    ...Object.entries(fieldsOf(headers)).map(([name, value]) => `[${name}: ${value}]`),
  ];
  return words.join(' ') || `a ${stringOf(type) ?? 'broken'} entry, which baton skips`;
}

/** Such as `14 skills, 1 hook`. Empty if it adds nothing. */
export function countContents(contents: Contents): string {
  const present = NOUNS.filter(([key]) => contents[key].length > 0);
  return present.map(([key, noun]) => plural(contents[key].length, noun)).join(', ');
}

export function listContents(contents: Contents): string[] {
  return NOUNS.flatMap(([key, noun]) => {
    const items = contents[key];
    if (items.length === 0) return [];
    const heading = plural(items.length, noun);
    const named = key === 'skills' || key === 'commands' || key === 'agents';
    return named ? `${heading}: ${items.join(', ')}` : [`${heading}:`, ...items.map((item) => `  ${item}`)];
  });
}
