import { graphemeStart, rowStarts } from '../text/cells.ts';

/** A longer line is wrapped in pieces of this many units, so that a key never costs a whole huge paste. */
const PIECE = 8192;

/** A stretch of the draft's text that takes one row on screen, without its line feed. */
export interface DraftRow {
  start: number;
  end: number;
}

export function lineStart(text: string, at: number): number {
  return at === 0 ? 0 : text.lastIndexOf('\n', at - 1) + 1;
}

export function lineEnd(text: string, at: number): number {
  const end = text.indexOf('\n', at);
  return end < 0 ? text.length : end;
}

/** The row that holds `cursor`, at `index`, with at least `reach` rows on each side where there are that many. */
export function rowsAround(
  text: string,
  cursor: number,
  width: number,
  reach: number,
): { rows: DraftRow[]; index: number } {
  const own = pieceAt(text, cursor, width);
  let { rows, start, next } = own;
  let index = rows.findLastIndex((row) => row.start <= cursor);
  while (index < reach && start > 0) {
    const above = pieceAt(text, start - 1, width);
    rows = [...above.rows, ...rows];
    index += above.rows.length;
    start = above.start;
  }
  while (rows.length - index <= reach && next <= text.length) {
    const below = pieceAt(text, next, width);
    rows = [...rows, ...below.rows];
    next = below.next;
  }
  return { rows, index };
}

function pieceAt(text: string, at: number, width: number): { rows: DraftRow[]; start: number; next: number } {
  const first = lineStart(text, at);
  const last = lineEnd(text, at);
  const edge = (piece: number): number => {
    const offset = first + piece * PIECE;
    return offset >= last ? last + 1 : graphemeStart(text, offset);
  };
  let piece = Math.floor((at - first) / PIECE);
  if (edge(piece + 1) <= at) piece += 1;
  else if (piece > 0 && edge(piece) > at) piece -= 1;

  const start = piece === 0 ? first : edge(piece);
  const next = edge(piece + 1);
  const content = text.slice(start, Math.min(next, last));
  // The last column is kept for the cursor.
  const starts = rowStarts(content, Math.max(1, width - 1));
  const rows = starts.map((offset, row) => ({
    start: start + offset,
    end: start + (starts[row + 1] ?? content.length),
  }));
  return { rows, start, next };
}
