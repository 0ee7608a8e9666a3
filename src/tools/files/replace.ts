import { HIDDEN_KEY } from '../../config/conceal.ts';
import { UserError } from '../../system/errors.ts';
import { clip } from '../../system/text.ts';
import { sharedEnds } from '../../workspace/diff.ts';
import { lineEndAt, offsetMapper, toLineFeeds } from '../../system/line-ends.ts';
import { foldLookalikes, spelledOut } from '../../system/lookalike.ts';
import { LINE_CUT } from './page.ts';

const MAX_REPLACEMENTS = 10_000;
const MAX_LISTED = 10;
const MAX_QUOTED = 2000;

/**
 * Replaces text that matches exactly, except that any line end matches any other.
 * Only what differs is rewritten, so even mixed line ends inside the match survive around it.
 */
export function replaceText(
  text: string,
  edit: { oldText: string; newText: string; all: boolean },
): { text: string; count: number } {
  const oldText = toLineFeeds(edit.oldText);
  const newText = toLineFeeds(edit.newText);
  if (oldText === newText)
    throw new UserError('old_text and new_text are the same, so nothing would change.');

  const matches = findMatches(toLineFeeds(text), oldText, edit.all);
  const shared = sharedEnds(oldText, newText);
  const inserted = newText.slice(shared.start, newText.length - shared.end);
  const toOriginal = offsetMapper(text);
  let result = '';
  let copied = 0;
  for (const match of matches) {
    const start = toOriginal(match + shared.start);
    result += text.slice(copied, start) + inserted.replaceAll('\n', () => lineEndAt(text, start));
    copied = toOriginal(match + oldText.length - shared.end);
  }
  return { text: result + text.slice(copied), count: matches.length };
}

function findMatches(text: string, sought: string, all: boolean): number[] {
  // Matches that overlap are ambiguous too, but only separate ones can all be replaced.
  const step = all ? sought.length : 1;
  const limit = all ? MAX_REPLACEMENTS : MAX_LISTED;
  const matches: number[] = [];
  let at = text.indexOf(sought);
  for (; at !== -1 && matches.length < limit; at = text.indexOf(sought, at + step)) matches.push(at);
  const more = at !== -1;

  if (matches.length === 0) throw new UserError(`old_text is not in the file. ${nearMiss(text, sought)}`);
  if (all && more) throw new UserError(`old_text occurs over ${limit} times. Use a script for this change.`);
  if (!all && matches.length > 1) {
    const lines = matches.map((match) => text.slice(0, match).split('\n').length);
    throw new UserError(
      `old_text occurs ${more ? 'over ' : ''}${matches.length} times (lines ${lines.join(', ')}). Include more of the surrounding text to pick one, or set replace_all.`,
    );
  }
  return matches;
}

/** Quotes the place that was probably meant, which usually saves the model a read. It is never applied. */
function nearMiss(text: string, sought: string): string {
  if (/^ *\d+\t/.test(sought)) return 'Leave out the line numbers that read puts before each line.';
  const placeholder = [HIDDEN_KEY, LINE_CUT].find((each) => sought.includes(each) && !text.includes(each));
  if (placeholder)
    return `"${placeholder}" stands for text that you were not shown. Match only text before or after it.`;

  const lines = text.split('\n');
  const folded = foldLookalikes(text);
  const twin = folded.indexOf(foldLookalikes(sought));
  if (twin !== -1) {
    const first = folded.slice(0, twin).split('\n').length - 1;
    const quoted = lines.slice(first, first + sought.split('\n').length).join('\n');
    return `From line ${first + 1} it looks the same but has other characters, such as no-break spaces or curly quotes. Copy them with these JSON escapes: ${spelledOut(clip(quoted, MAX_QUOTED))}`;
  }

  const squeeze = (line: string): string => line.replace(/\s+/g, '');
  const places = new Map<string, number | 'many'>();
  lines.map(squeeze).forEach((line, index) => places.set(line, places.has(line) ? 'many' : index));

  const soughtLines = sought.split('\n').map(squeeze);
  for (const [index, line] of soughtLines.entries()) {
    const place = places.get(line);
    if (line === '' || typeof place !== 'number') continue;
    const first = Math.max(0, place - index);
    const quoted = clip(lines.slice(first, first + soughtLines.length).join('\n'), MAX_QUOTED);
    return `It must match exactly, whitespace included. The closest text, from line ${first + 1}:\n${quoted}`;
  }
  return 'Read the file again and copy the text exactly.';
}
