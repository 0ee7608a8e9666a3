import type { Tokens } from 'marked';
import { glyphs, theme } from '../theme.ts';
import { spaced, widthOf, wrap } from './layout.ts';
import { renderInline } from './markdown-inline.ts';

const GUTTER = '  ';
/** A column is squeezed no narrower than this; past that the table becomes a list of records. */
const NARROWEST = 10;

export function renderTable(table: Tokens.Table, width: number): string[] {
  const header = table.header.map((cell) => theme.bold(renderCell(cell)));
  const body = table.rows.map((row) => row.map(renderCell));
  const wanted = header.map((title, column) =>
    body.reduce((widest, row) => Math.max(widest, widestLine(row[column] ?? '')), widestLine(title) || 1),
  );
  const widths = squeeze(wanted, width - GUTTER.length * (wanted.length - 1));
  if (!widths) return renderRecords(header, body, width);

  const renderRow = (cells: string[]): string[] => {
    const columns = widths.map((room, column) => wrap(cells[column] ?? '', room));
    return Array.from({ length: Math.max(...columns.map((lines) => lines.length)) }, (_, line) =>
      widths
        .map((room, column) => pad(columns[column]?.[line] ?? '', room, table.align[column]))
        .join(GUTTER)
        .trimEnd(),
    );
  };
  const rows = body.map(renderRow);
  const rule = theme.dim(widths.map((room) => glyphs.rule.repeat(room)).join(GUTTER));
  return [...renderRow(header), rule, ...(rows.some((row) => row.length > 1) ? spaced(rows) : rows.flat())];
}

function renderCell(cell: Tokens.TableCell): string {
  return renderInline(cell.tokens).replace(/<br ?\/?>/gi, '\n');
}

function widestLine(text: string): number {
  return Math.max(...text.split('\n').map(widthOf));
}

/** Narrows the widest columns first, until all fit in `room`. */
function squeeze(wanted: number[], room: number): number[] | undefined {
  for (let cap = Math.max(room, NARROWEST); cap >= NARROWEST; cap -= 1) {
    const widths = wanted.map((width) => Math.min(width, cap));
    if (widths.reduce((sum, width) => sum + width, 0) <= room) return widths;
  }
  return undefined;
}

function pad(text: string, width: number, align: Tokens.TableCell['align'] | undefined): string {
  const spare = Math.max(0, width - widthOf(text));
  const before = align === 'right' ? spare : align === 'center' ? Math.floor(spare / 2) : 0;
  return ' '.repeat(before) + text + ' '.repeat(spare - before);
}

function renderRecords(header: string[], body: string[][], width: number): string[] {
  if (body.length === 0) return header.flatMap((title) => wrap(title, width));
  return spaced(body.map((row) => row.flatMap((cell, column) => wrap(`${header[column]}: ${cell}`, width))));
}
