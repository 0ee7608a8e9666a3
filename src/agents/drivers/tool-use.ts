import { homedir } from 'node:os';
import { resolve } from 'node:path';
import { callSubjects } from '../../index/call-subjects.ts';
import { type Fields, listOf, stringOf } from '../../system/fields.ts';
import type { DriverTerms } from '../../protocol/driver.ts';
import type { Access } from '../../protocol/tool.ts';
import type { ToolCall } from '../../protocol/transcript.ts';
import { shellQuote } from '../../system/text.ts';
import { type Diff, diffTexts } from '../../workspace/diff.ts';
import { loadFile } from '../../tools/files/disk.ts';
import { locate, type LocatedPath } from '../../system/locate.ts';
import { planTitle, titled } from '../../tools/title.ts';

type WorkingFolder = Pick<DriverTerms, 'workspace' | 'env'>;

/** Another agent's call, under the name of baton's own tool of that kind where there is one. */
export interface ToolUse {
  id: string;
  name: string;
  args: Fields;
  /** The file or folder that it acts on, as the model named it. */
  path?: string;
  replacements?: Replacement[];
  /** It changes only the agent's own state. */
  internal?: boolean;
  /** The call that started the sub-agent which makes it. */
  parent?: string;
}

interface Replacement {
  before: string;
  after: string;
  everywhere?: boolean;
}

const READERS = ['read', 'grep', 'glob', 'ls'];
const WRITERS = ['write', 'edit'];

export function callOf(use: ToolUse, site: WorkingFolder): ToolCall {
  const { id, name, args } = use;
  return { id, name, args, title: titled(subjectOf(use, site)) };
}

/** A tool that baton does not know may do anything. */
export function accessOf(use: ToolUse, site: WorkingFolder): Access {
  const { name, args } = use;
  const subject = stringOf(args.subagent_type) ?? stringOf(args.skill);
  if (use.internal) return { effect: 'internal', subject };
  if (READERS.includes(name)) return { effect: 'read', paths: [placeOf(use, site).absolute] };
  if (WRITERS.includes(name)) return { effect: 'write', paths: [placeOf(use, site).absolute] };
  if (name === 'bash') return { effect: 'execute', command: stringOf(args.command) };
  if (name === 'web_search') return { effect: 'read' };
  const url = stringOf(args.url) ?? '';
  if (name === 'web_fetch' && URL.canParse(url)) return { effect: 'read', host: new URL(url).hostname };
  return { effect: 'execute', subject };
}

/** The policy takes a command's relative paths to start at the workspace, so it must see where this one runs. */
export function commandIn(cwd: string | undefined, command: string, { workspace }: WorkingFolder): string {
  const folder = resolve(workspace, cwd ?? '.');
  return folder === resolve(workspace) ? command : `cd ${shellQuote(folder)} && ${command}`;
}

/** The diff that a call would make, if that can be told from the file as it is now. */
export async function previewDiff(use: ToolUse, site: WorkingFolder): Promise<Diff | undefined> {
  if (!WRITERS.includes(use.name)) return undefined;
  const bytes = await loadFile(placeOf(use, site)).catch(() => null);
  if (bytes === null) return undefined;
  const text = bytes?.toString() ?? '';
  if (use.name === 'write') return diffTexts(text, stringOf(use.args.content) ?? '');
  const { replacements = [] } = use;
  if (replacements.length === 0) return undefined;
  if (replacements.every(({ before }) => text.includes(before))) {
    return diffTexts(text, replacements.reduce(replace, text));
  }
  // The agent may match more loosely than this, so the user still sees what it asked for.
  const side = (key: 'before' | 'after'): string => replacements.map((each) => `${each[key]}\n`).join('');
  return diffTexts(side('before'), side('after'));
}

function replace(text: string, { before, after, everywhere }: Replacement): string {
  return everywhere ? text.replaceAll(before, () => after) : text.replace(before, () => after);
}

function subjectOf(use: ToolUse, site: WorkingFolder): string {
  const { name, args, path } = use;
  const { shown } = placeOf(use, site);
  const pattern = stringOf(args.pattern);
  if (pattern) return shown === '.' ? pattern : `${pattern} in ${shown}`;
  if (path || name === 'ls') return shown;
  if (name === 'ask_user') return stringOf(listOf(args.questions)[0]?.question) ?? 'a question';
  if (name === 'present_plan' && typeof args.plan === 'string') return planTitle(args.plan);
  if (Array.isArray(args.todos)) return 'checklist';
  const candidates = [...Object.values(callSubjects(args)), ...Object.values(args)];
  return (
    candidates.map(stringOf).find((text) => text && /^\s*[^\s[{]/.test(text)) ?? name.replace(/_+/g, ' ')
  );
}

function placeOf({ path = '.' }: ToolUse, { workspace, env }: WorkingFolder): LocatedPath {
  return locate(path, workspace, env.HOME ?? homedir());
}
