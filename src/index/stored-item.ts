import type { Item, ItemOf, ToolCall } from '../protocol/transcript.ts';
import { callSubjects } from './call-subjects.ts';
import { editNames } from './edit-names.ts';
import { safeText } from './item-text.ts';

const PATCH = /\*\*\* Begin Patch\n[^]*?(?:\n\*\*\* End Patch|$)/g;
const PATCH_LINE = /^[-+ @].*\n/gm;

export type StoredItem = ItemOf<'user' | 'assistant'> & {
  /** The names in the text of its edits. They end the text by which it is found. */
  editNames?: string;
};

/** What the index keeps of an item: what was said and what was acted on, but no output and no secrets. */
export function toStored(item: Item): StoredItem | undefined {
  // A hand-off's copy would otherwise crowd out its original.
  if (item.imported) return undefined;
  if (item.type !== 'user' && item.type !== 'assistant') return undefined;
  const said = { id: item.id, at: item.at, text: safeText(item.text) };
  if (item.type === 'user') return { type: 'user', ...said };
  return {
    type: 'assistant',
    ...said,
    editNames: editNames(item.calls) || undefined,
    calls: item.calls.map((call) => ({
      ...call,
      title: safeText(call.title),
      args: callSubjects(withoutPatchLines(call.args)),
    })),
  };
}

/** A patch in a command counts as the text of an edit, not as the command. Its headings, which name the files, stay. */
function withoutPatchLines(args: ToolCall['args']): ToolCall['args'] {
  const strip = (part: unknown): unknown =>
    typeof part === 'string' ? part.replace(PATCH, (patch) => patch.replace(PATCH_LINE, '')) : part;
  return { ...args, command: [args.command].flat().map(strip), cmd: [args.cmd].flat().map(strip) };
}

/** The text by which an item is found. */
export function textOf(item: StoredItem): string {
  if (item.type === 'user') return item.text;
  let { text } = item;
  for (const call of item.calls)
    for (const subject of Object.values(call.args)) text += `\n${String(subject)}`;
  return item.editNames ? `${text}\n${item.editNames}` : text;
}
