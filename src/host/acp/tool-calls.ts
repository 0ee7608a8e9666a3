import type { ToolCall as EditorCall, ToolCallContent, ToolKind } from '@agentclientprotocol/sdk';
import type { ItemOf, ToolCall } from '../../protocol/transcript.ts';
import { numberOf, stringOf } from '../../system/fields.ts';
import { locate } from '../../system/locate.ts';
import { inert } from '../../system/text.ts';
import { fenced } from './markdown.ts';

/** Where a call's relative paths start. */
export interface Folders {
  workspace: string;
  home: string;
}

/** The drivers give other agents' tools these names too. */
const KINDS = new Map<string, ToolKind>([
  ['read', 'read'],
  ['ls', 'read'],
  ['edit', 'edit'],
  ['write', 'edit'],
  ['grep', 'search'],
  ['glob', 'search'],
  ['bash', 'execute'],
  ['web_fetch', 'fetch'],
  ['web_search', 'fetch'],
  ['todo_write', 'think'],
  ['present_plan', 'switch_mode'],
]);
const ON_FILES = new Set<ToolKind | undefined>(['read', 'edit', 'search']);

export function describeCall(call: ToolCall, folders: Folders): EditorCall {
  const line = numberOf(call.args.offset);
  return {
    toolCallId: call.id,
    title: titleOf(call),
    kind: KINDS.get(call.name) ?? 'other',
    rawInput: call.args,
    locations: pathsOf(call, folders).map((path) => ({
      path,
      ...(line !== undefined && Number.isInteger(line) && line > 0 && { line }),
    })),
  };
}

export function describeResult(result: ItemOf<'tool'>, call: ToolCall, folders: Folders): EditorCall {
  const { status, output, diff, images = [] } = result;
  return {
    ...describeCall(call, folders),
    title: titleOf(result),
    status: status === 'ok' ? 'completed' : 'failed',
    content: [
      ...(diff ? diffContent(diff, pathsOf(call, folders)[0]) : []),
      ...outputContent(output),
      ...images.map(({ base64: data, mediaType: mimeType }): ToolCallContent => ({
        type: 'content',
        content: { type: 'image', data, mimeType },
      })),
    ],
  };
}

export function textContent(text: string): ToolCallContent {
  return { type: 'content', content: { type: 'text', text } };
}

export function outputContent(output: string): ToolCallContent[] {
  return output.trim() ? [textContent(fenced(inert(output)))] : [];
}

/**
 * Each hunk as the text before and after. Where a call changes several files, each one's path stands before its hunks.
 * A diff that was cut short, or whose file is unknown, is shown as it is.
 */
export function diffContent(diff: string, firstPath: string | undefined): ToolCallContent[] {
  const hunks: { type: 'diff'; path: string; oldText: string | null; newText: string }[] = [];
  let path = firstPath;
  let lastSign = '';
  for (const line of diff.split('\n')) {
    const hunk = hunks.at(-1);
    const [sign = '', text] = [line[0], `${line.slice(1)}\n`];
    if (sign === '/') path = line;
    else if (sign === '@' && path)
      hunks.push({ type: 'diff', path, oldText: line.startsWith('@@ -0,0 ') ? null : '', newText: '' });
    else if (hunk && /[ +-]/.test(sign)) {
      if (sign !== '+') hunk.oldText = (hunk.oldText ?? '') + text;
      if (sign !== '-') hunk.newText += text;
    } else if (hunk && sign === '\\') {
      // The line before it ends the file, without a line feed.
      if (lastSign !== '+') hunk.oldText &&= hunk.oldText.slice(0, -1);
      if (lastSign !== '-') hunk.newText = hunk.newText.slice(0, -1);
    } else if (sign !== '') return [textContent(fenced(diff, 'diff'))];
    lastSign = sign;
  }
  return hunks;
}

function titleOf({ name, title }: Pick<ToolCall, 'name' | 'title'>): string {
  return name === 'bash' && title ? title : `${name} ${title}`.trim();
}

function pathsOf({ name, args }: ToolCall, { workspace, home }: Folders): string[] {
  if (!ON_FILES.has(KINDS.get(name))) return [];
  return [args.paths ?? args.path ?? args.file_path ?? args.filePath ?? args.notebook_path]
    .flat()
    .flatMap((path) => stringOf(path) ?? [])
    .map((path) => locate(path, workspace, home).absolute);
}
