import type { SessionHit } from '../../protocol/history.ts';
import { clip, inert } from '../../protocol/text.ts';
import { UNSPACED } from '../words.ts';
import type { Phrase, Term } from './query.ts';

const SNIPPET_LENGTH = 160;
/** Short, so that the match is still on screen in a narrow window. */
const LEAD_LENGTH = 30;

const WORD_CHARACTER = /[\p{L}\p{N}]/u;
const ACCENTED = /[\u00c0-\u024f\u1e00-\u1eff]/g;

type Span = [number, number];

/** Finds a query's terms in text, as the index did, to choose and highlight what a hit quotes. */
export class Excerpter {
  readonly #patterns: RegExp[];

  constructor(terms: Term[]) {
    this.#patterns = terms.map((term) => new RegExp(term.map(patternOf).join('|'), 'giu'));
  }

  /** The position of the first text with the most terms, or -1 if none has any. */
  best(texts: string[]): number {
    let position = -1;
    let most = 0;
    for (const [index, text] of texts.entries()) {
      if (most === this.#patterns.length) break;
      const folded = fold(text.normalize());
      const count = this.#patterns.filter((pattern) => !spansOf(pattern, folded).next().done).length;
      if (count > most) [position, most] = [index, count];
    }
    return position;
  }

  /** One inert line from the part of the text where the most terms are close together. */
  snippet(text: string): Pick<SessionHit, 'snippet' | 'highlights'> {
    const line = inert(text)
      .normalize()
      .replace(/\s{2,}|[^\S ]/g, ' ')
      .trim();
    const folded = fold(line);
    const spans = this.#patterns.map((pattern) => [...spansOf(pattern, folded)]);
    const start = startNear(line, densest(spans));
    const lead = start > 0 ? '…' : '';
    const snippet = clip(lead + line.slice(start, start + SNIPPET_LENGTH + 1), SNIPPET_LENGTH).toWellFormed();
    const shift = lead.length - start;
    const shown = spans
      .flat()
      .filter(([from]) => from >= start && from + shift < snippet.length)
      .map(([from, to]): Span => [from + shift, Math.min(to + shift, snippet.length)]);
    return { snippet, highlights: merged(shown) };
  }
}

function* spansOf(pattern: RegExp, folded: string): Generator<Span> {
  for (const { index, 0: match } of folded.matchAll(pattern)) {
    if (isBoundary(folded, index) && isBoundary(folded, index + match.length))
      yield [index, index + match.length];
  }
}

/** Removes accents without moving any character. */
function fold(text: string): string {
  return text.replace(ACCENTED, (letter) => letter.normalize('NFD').charAt(0));
}

function patternOf({ words, open }: Phrase): string {
  const phrase = fold(words.join('[^\\p{L}\\p{N}]*'));
  if (UNSPACED.test(words.at(-1) ?? '')) return phrase;
  return open ? `${phrase}[\\p{sc=Latin}\\p{sc=Cyrillic}\\p{sc=Greek}\\d]*` : `${phrase}(?![a-z\\d])`;
}

function isBoundary(text: string, at: number): boolean {
  return [text.charAt(at - 1), text.charAt(at)].some(
    (side) => !WORD_CHARACTER.test(side) || UNSPACED.test(side),
  );
}

/** Where the window with the most different terms starts. The first few matches of each are enough to try. */
function densest(spans: Span[][]): number {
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

function merged(spans: Span[]): Span[] {
  const result: Span[] = [];
  for (const span of spans.toSorted((a, b) => a[0] - b[0])) {
    const last = result.at(-1);
    if (last && span[0] <= last[1]) last[1] = Math.max(last[1], span[1]);
    else result.push(span);
  }
  return result;
}
