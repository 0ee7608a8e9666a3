import type { SessionHit } from '../../protocol/history.ts';
import { clip, inert } from '../../system/text.ts';
import { fold, type Matcher, type MatchSpan } from './matcher.ts';

const SNIPPET_LENGTH = 160;
/** Short, so that the match is still on screen in a narrow window. */
const LEAD_LENGTH = 30;
const MAX_SPANS = 200;

/** One inert line from the part of the text where the most terms are close together. */
export function excerpt(text: string, matchers: Matcher[]): Pick<SessionHit, 'snippet' | 'highlights'> {
  const line = inert(text)
    .normalize()
    .replace(/\s{2,}|[^\S ]/g, ' ')
    .trim();
  const folded = fold(line);
  const spans = matchers.map((matcher) => matcher.spans(folded, MAX_SPANS));
  const start = startNear(line, densest(spans));
  const lead = start > 0 ? '…' : '';
  const snippet = clip(lead + line.slice(start, start + SNIPPET_LENGTH + 1), SNIPPET_LENGTH).toWellFormed();
  const shift = lead.length - start;
  const shown = spans
    .flat()
    .filter(([from]) => from >= start && from + shift < snippet.length)
    .map(([from, to]): MatchSpan => [from + shift, Math.min(to + shift, snippet.length)]);
  return { snippet, highlights: merged(shown) };
}

/** Where the window with the most different terms starts. The first few matches of each are enough to try. */
function densest(spans: MatchSpan[][]): number {
  const starts = spans.flatMap((each) => each.slice(0, 20).map(([from]) => from)).toSorted((a, b) => a - b);
  const counts = starts.map(
    (start) =>
      spans.filter((each) =>
        each.some(([from, to]) => from >= start && to <= start + SNIPPET_LENGTH - LEAD_LENGTH),
      ).length,
  );
  return starts[counts.indexOf(Math.max(...counts))] ?? 0;
}

function startNear(line: string, at: number): number {
  if (at <= LEAD_LENGTH * 1.5) return 0;
  const space = line.indexOf(' ', at - LEAD_LENGTH);
  return space >= 0 && space < at ? space + 1 : at - LEAD_LENGTH;
}

function merged(spans: MatchSpan[]): MatchSpan[] {
  const result: MatchSpan[] = [];
  for (const span of spans.toSorted((a, b) => a[0] - b[0])) {
    const last = result.at(-1);
    if (last && span[0] <= last[1]) last[1] = Math.max(last[1], span[1]);
    else result.push(span);
  }
  return result;
}
