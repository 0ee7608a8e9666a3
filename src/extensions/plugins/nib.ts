import { mkdir, realpath, rm, writeFile } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import { z } from 'zod';
import { MANIFEST_FILE } from '../../config/plugins/manifest.ts';
import { parse } from '../../config/yaml.ts';
import { messageOf, UserError } from '../../system/errors.ts';
import { readText } from '../../system/read-text.ts';
import { oneLine, shellQuote } from '../../system/text.ts';
import { isWithin } from '../../system/within.ts';
import { checkedName } from './limits.ts';

const NIB_FILE = 'nib-plugin.yaml';
const MAX_BYTES = 1024 * 1024;
const MADE = '.claude-plugin/nib';

/** nib runs a hook in the plugin's folder, and takes a failure or its own JSON as a refusal. Exit code 2 is baton's. */
const HOOK_RUNNER = `cd "$CLAUDE_PLUGIN_ROOT" || exit 1
answer=$(NIB_PLUGIN_ROOT=$CLAUDE_PLUGIN_ROOT sh -c "$2")
status=$?
[ "$1" = PreToolUse ] || exit $((status != 0))
[ $status = 0 ] || exit 2
case $(printf %s "$answer" | tr -d '[:space:]') in
  *'"approved":false'* | *'"block":true'*) printf '%s\\n' "$answer" >&2; exit 2 ;;
esac
`;

const text = z.string();
const list = <Item>(item: z.ZodType<Item>): z.ZodType<Item[]> => z.array(item).default([]);
const definition = z.object({ name: text, description: text.optional() });
const nibSchema = definition.extend({
  version: text.optional(),
  mcp_servers: z
    .record(
      text,
      z.looseObject({
        transport: text.optional(),
        token: text.optional(),
        headers: z.record(text, text).optional(),
      }),
    )
    .default({}),
  agents: list(
    definition.extend({
      system_prompt: text.default(''),
      tools: z.array(text).optional(),
      model: text.optional(),
    }),
  ),
  prompt_fragments: list(
    z.union([
      text.transform((each) => ({ text: each, file: undefined })),
      z.object({ text: text.optional(), file: text.optional() }),
    ]),
  ),
  skills: list(
    definition.extend({ instructions: z.object({ inline: text.optional(), file: text.optional() }) }),
  ),
  commands: list(definition.extend({ prompt: text, agent: text.optional() })),
  hooks: list(z.object({ event: text, matcher: text.optional(), command: text })),
});
type NibManifest = z.infer<typeof nibSchema>;

/**
 * Gives baton's copy of a nib plugin the files of Claude Code's format, so that only that one is ever loaded.
 * Resolves to what the user should know, and does nothing to any other folder.
 */
export async function convertNibPlugin(root: string): Promise<string[]> {
  const nib = await readNibManifest(root);
  if (!nib) return [];
  await rm(join(root, '.claude-plugin'), { recursive: true, force: true });

  async function write(path: string, content: string): Promise<string> {
    await mkdir(dirname(join(root, path)), { recursive: true });
    await writeFile(join(root, path), content);
    return path;
  }
  const markdown = (path: string, fields: object, body: string): Promise<string> => {
    const header = Object.entries(fields).flatMap(([key, value]) =>
      value ? `${key}: ${JSON.stringify(value)}\n` : [],
    );
    return write(`${MADE}/${path}`, `---\n${header.join('')}---\n${body}\n`);
  };

  // One at a time, so that nothing is still being written when a fault has the folder cleared away.
  const made = {
    skills: [] as string[],
    commands: [] as string[],
    agents: [] as string[],
    promptFragments: [] as string[],
  };
  for (const { name, description, instructions } of nib.skills) {
    const body = instructions.inline || (await readOwn(root, instructions.file));
    made.skills.push(
      dirname(await markdown(`skills/${checkedName(name)}/SKILL.md`, { name, description }, body)),
    );
  }
  for (const { name, description, prompt, agent } of nib.commands) {
    const route = agent ? `Give this task to the sub-agent ${nib.name}:${agent}.\n\n` : '';
    const body = route + prompt.replace(/\{\{-?\s*\.Args\s*-?\}\}/g, () => '$ARGUMENTS');
    made.commands.push(await markdown(`commands/${checkedName(name)}.md`, { description }, body));
  }
  for (const { system_prompt, ...fields } of nib.agents) {
    const described = { ...fields, description: fields.description ?? fields.name };
    made.agents.push(await markdown(`agents/${checkedName(fields.name)}.md`, described, system_prompt));
  }
  for (const [index, fragment] of nib.prompt_fragments.entries()) {
    const body = fragment.text || (await readOwn(root, fragment.file));
    made.promptFragments.push(await write(`${MADE}/prompts/${index + 1}.md`, body));
  }
  await write(`${MADE}/hook.sh`, HOOK_RUNNER);
  const { name, version, description } = nib;
  const manifest = { name, version, description, ...made, hooks: hooksOf(nib), mcpServers: serversOf(nib) };
  await write(MANIFEST_FILE, JSON.stringify(manifest, undefined, 2));
  return nib.hooks.length > 0
    ? ['Its hooks get their input in Claude Code’s form. They can refuse a call, but not approve one.']
    : [];
}

async function readNibManifest(root: string): Promise<NibManifest | undefined> {
  if (!(await readText(join(root, NIB_FILE), 1)) || (await readText(join(root, MANIFEST_FILE), 1)))
    return undefined;
  const source = await readOwn(root, NIB_FILE);
  try {
    // Every scalar is text, so that `version: 1.10` stays as it is. An empty one is left out.
    const values = parse(source, (_, value) => (value === '' ? undefined : value), {
      schema: 'failsafe',
      logLevel: 'error',
    });
    return nibSchema.parse(values);
  } catch (error) {
    const reason = error instanceof z.ZodError ? z.prettifyError(error) : messageOf(error);
    throw new UserError(`${NIB_FILE} is not valid: ${oneLine(reason.replaceAll('✖', ''), 300)}`);
  }
}

async function readOwn(root: string, path = ''): Promise<string> {
  const real = await realpath(resolve(root, path)).catch(() => undefined);
  const file = real && isWithin(root, real) && (await readText(real, MAX_BYTES));
  if (!file) throw new UserError(`${NIB_FILE} names "${oneLine(path)}", which is not a file in the plugin.`);
  if (file.cut) throw new UserError(`${oneLine(path)} is over the limit of 1 MB.`);
  return file.text;
}

function hooksOf(nib: NibManifest): Record<string, object[]> {
  const hooks = new Map<string, object[]>();
  for (const { event, matcher, command } of nib.hooks) {
    const words = [event, command].map(shellQuote);
    const hook = { type: 'command', command: `sh "$CLAUDE_PLUGIN_ROOT/${MADE}/hook.sh" ${words.join(' ')}` };
    hooks.set(event, [...(hooks.get(event) ?? []), { matcher, hooks: [hook] }]);
  }
  return Object.fromEntries(hooks);
}

function serversOf(nib: NibManifest): unknown {
  const servers = Object.entries(nib.mcp_servers).map(([name, { transport, token, disabled, ...server }]) => {
    const headers = token ? { ...server.headers, Authorization: `Bearer ${token}` } : server.headers;
    return [name, { ...server, type: transport, headers, disabled: disabled === 'true' || undefined }];
  });
  const json = JSON.stringify(Object.fromEntries(servers));
  return JSON.parse(
    json.replace(/\$\{NIB_PLUGIN_ROOT\}|\$NIB_PLUGIN_ROOT\b/g, () => '${CLAUDE_PLUGIN_ROOT}'),
  );
}
