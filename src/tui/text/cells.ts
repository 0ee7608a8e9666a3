import stringWidth from 'string-width';

export const TAB = '    ';
const ESCAPE = 0x1b;
const SPACE = 0x20;
/** How far a grapheme is looked for. The longest emoji is 15 units; segmenting a whole text is slow. */
const GRAPHEME_REACH = 128;

let segmenter: Intl.Segmenter | undefined;

function graphemesOf(text: string): Intl.Segments {
  return (segmenter ??= new Intl.Segmenter()).segment(text);
}

/** The width of a common character that never joins another of its kind, or 0 for one that needs Unicode's tables. */
function commonWidth(code: number): number {
  if (code < 0x300) return code >= SPACE && (code < 0x7f || code > 0xad) ? 1 : 0;
  if ((code >= 0x3b1 && code <= 0x3c9) || (code >= 0x400 && code <= 0x482)) return 1; // Greek, Cyrillic
  if ((code >= 0x3041 && code <= 0x3096) || (code >= 0x30a1 && code <= 0x30fa)) return 2; // Kana
  if (code >= 0xac00 && code <= 0xd7a3) return 2; // Hangul
  if (code >= 0x2010 && code <= 0x2027) return 1; // Dashes, quotes, bullet, ellipsis
  if (code >= 0x2500 && code <= 0x25fc) return 1; // Boxes and shapes
  if (code >= 0x2800 && code <= 0x28ff) return 1; // The spinner
  if ((code >= 0x2190 && code <= 0x2193) || (code >= 0x2200 && code <= 0x22ff)) return 1; // Arrows, mathematics
  if (code === 0x203a || code === 0x2713 || code === 0x2717) return 1; // › ✓ ✗
  return code >= 0x4e00 && code <= 0x9fff ? 2 : 0; // Han
}

function standsAlone(text: string, at: number): boolean {
  const code = text.charCodeAt(at);
  if (code < SPACE) return true;
  if (commonWidth(code) === 0) return false;
  const next = at + 1 < text.length ? text.charCodeAt(at + 1) : SPACE;
  return next < 0x300 || commonWidth(next) > 0;
}

/** Where the grapheme that starts at `at` ends. A style or link code counts as one grapheme of no width. */
export function graphemeEnd(text: string, at: number): number {
  if (at >= text.length) return text.length;
  if (text.charCodeAt(at) === ESCAPE)
    return text.indexOf(text[at + 1] === ']' ? '\x07' : 'm', at) + 1 || at + 1;
  if (standsAlone(text, at)) return at + 1;
  return at + (graphemesOf(text.slice(at, at + GRAPHEME_REACH)).containing(0)?.segment.length ?? 1);
}

/** Where the grapheme that holds `at` starts, in unstyled text. */
export function graphemeStart(text: string, at: number): number {
  if (at <= 0) return 0;
  if (at >= text.length) return text.length;
  if (standsAlone(text, at - 1)) return at;
  const from = Math.max(0, at - GRAPHEME_REACH);
  return from + (graphemesOf(text.slice(from, at + 2)).containing(at - from)?.index ?? 0);
}

function graphemeWidth(text: string, start: number, end: number): number {
  const code = text.charCodeAt(start);
  if (code < SPACE) return text[start] === '\t' ? TAB.length : 0;
  return (end === start + 1 && commonWidth(code)) || stringWidth(text.slice(start, end));
}

/** Walks a line from `start` for as long as it fits in `width` cells. */
export function advance(line: string, start: number, width: number): { end: number; cells: number } {
  let end = start;
  let cells = 0;
  while (end < line.length) {
    const next = graphemeEnd(line, end);
    const total = cells + graphemeWidth(line, end, next);
    if (total > width) break;
    cells = total;
    end = next;
  }
  return { end, cells };
}

/**
 * Where each row starts when a line is wrapped at spaces. The space at a break stays on the row before it,
 * where it may hang one cell past `width`.
 */
export function rowStarts(line: string, width: number): number[] {
  const starts = [0];
  for (let start = 0; ;) {
    const { end } = advance(line, start, width);
    if (end === line.length) return starts;
    const row = line.slice(start, end + 1);
    const space = row.lastIndexOf(' ');
    const followsWord = space > 0 && row.slice(0, space).trim() !== '';
    start = followsWord ? start + space + 1 : Math.max(end, graphemeEnd(line, start));
    starts.push(start);
  }
}
