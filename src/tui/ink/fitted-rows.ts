import { fit } from '../text/layout.ts';

let last = { width: 0, fitted: new Map<string, string>() };

/**
 * A frame's text, with each row cut to the width: one that wrapped would throw off Ink's count of the rows to redraw.
 * Most rows were in the last frame too, if at another height, and are not measured again.
 */
export function fittedRows(rows: string[], width: number): string {
  const known = last.width === width ? last.fitted : undefined;
  const fitted = new Map(rows.map((row) => [row, known?.get(row) ?? fit(row.trimEnd(), width)]));
  last = { width, fitted };
  return rows.map((row) => fitted.get(row)).join('\n');
}
