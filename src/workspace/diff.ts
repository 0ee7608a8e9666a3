import { structuredPatch, type StructuredPatchHunk } from 'diff';
import { splitLines, toLineFeeds } from '../system/line-ends.ts';

const CONTEXT = 3;
/** Finding the shortest diff takes quadratic time, on the thread that reads keys. */
const MAX_CHANGED_LINES = 600;

export interface Diff {
  /** Unified hunks, with no file header. */
  text: string;
  added: number;
  removed: number;
}

export function diffTexts(before: string, after: string): Diff {
  const oldLines = splitLines(toLineFeeds(before));
  const newLines = splitLines(toLineFeeds(after));
  const shared = sharedEnds(oldLines, newLines);
  const skipped = Math.max(0, shared.start - CONTEXT);
  const middle = (lines: string[]): string[] => lines.slice(skipped, lines.length - shared.end + CONTEXT);

  const hunks = findHunks(middle(oldLines), middle(newLines));
  const range = (start: number, count: number): string => `${skipped + start - (count ? 0 : 1)},${count}`;
  const lines = hunks.flatMap((hunk) => [
    `@@ -${range(hunk.oldStart, hunk.oldLines)} +${range(hunk.newStart, hunk.newLines)} @@`,
    ...hunk.lines,
  ]);
  const count = (sign: string): number => lines.filter((line) => line.startsWith(sign)).length;
  return { text: lines.join('\n'), added: count('+'), removed: count('-') };
}

export function countsOf({ added, removed }: Diff): string {
  return removed > 0 ? `+${added} −${removed}` : `+${added}`;
}

function findHunks(before: string[], after: string[]): StructuredPatchHunk[] {
  const options = { context: CONTEXT, maxEditLength: MAX_CHANGED_LINES };
  const patch = structuredPatch('', '', before.join(''), after.join(''), '', '', options);
  if (patch) return patch.hunks;

  const signed = (sign: string, lines: string[]): string[] =>
    lines.map((line) => sign + line.replace('\n', ''));
  const lines = [...signed('-', before), ...signed('+', after)];
  return [{ oldStart: 1, oldLines: before.length, newStart: 1, newLines: after.length, lines }];
}

/** How many elements two sequences share at their start, and how many more at their end. */
export function sharedEnds(a: ArrayLike<string>, b: ArrayLike<string>): { start: number; end: number } {
  const most = Math.min(a.length, b.length);
  let start = 0;
  let end = 0;
  while (start < most && a[start] === b[start]) start++;
  while (start + end < most && a[a.length - 1 - end] === b[b.length - 1 - end]) end++;
  return { start, end };
}
