import { z } from 'zod';
import type { Item } from '../../protocol/transcript.ts';
import { digestOf } from './disk.ts';

/** Some lines of a file as the model was given them, or all that it wrote itself. The text is not kept. */
export const viewSchema = z.object({
  path: z.string(),
  /** The digest of the file at the time, since line numbers of two versions do not add up. */
  version: z.string(),
  first: z.number(),
  /** The line after the last one shown. Absent if the view reaches the end of the file. */
  next: z.number().optional(),
  length: z.number(),
  digest: z.string(),
});
export type FileView = z.infer<typeof viewSchema>;

export type Excerpt = Pick<FileView, 'first' | 'next'> & { text: string };

/** The first line that no view shows, in the version that they show most of. Nothing if one is shown whole. */
export function firstUnseenLine(views: readonly FileView[]): number | undefined {
  const reached = new Map<string, number>();
  for (const { version, first, next = Infinity } of views.toSorted((a, b) => a.first - b.first)) {
    const line = reached.get(version) ?? 1;
    if (first <= line) reached.set(version, Math.max(line, next));
  }
  if ([...reached.values()].includes(Infinity)) return undefined;
  return reached.get(views.at(-1)?.version ?? '') ?? 1;
}

/**
 * The views that the model had before it, to the character, when it made its latest calls. Comparing the text
 * itself catches every way of losing it: pruning, clipping, compaction, masking and escaping.
 */
export function stillInContext(views: readonly FileView[], context: readonly Item[]): FileView[] {
  const latestReply = context.findLastIndex(({ type }) => type === 'assistant');
  const texts = context.slice(0, latestReply + 1).flatMap(fileTextsIn);
  return views.filter(({ first, length, digest }) => {
    const isAt = (text: string, at: number): boolean =>
      at + length <= text.length && digestOf(text.slice(at, at + length)) === digest;
    const pageStart = new RegExp(`^${first}\t`, 'gm');
    return texts.some(({ text, paged }) =>
      paged
        ? [...text.matchAll(pageStart)].some(({ index }) => isAt(text, index))
        : text.length === length && isAt(text, 0),
    );
  });
}

function fileTextsIn(item: Item): { text: string; paged: boolean }[] {
  if (item.type === 'tool' && item.name === 'read') return [{ text: item.output, paged: true }];
  // Files that the user mentioned.
  if (item.type === 'notice' && item.text.includes('<file ')) return [{ text: item.text, paged: true }];
  if (item.type !== 'assistant') return [];
  return item.calls.flatMap(({ args: { content } }) =>
    typeof content === 'string' ? [{ text: content, paged: false }] : [],
  );
}
