import { stripVTControlCharacters } from 'node:util';
import { z } from 'zod';
import { clipMiddle, plural } from '../../system/text.ts';
import type { Rendering } from './rendering.ts';

const MAX_CELL_OUTPUT = 4000;
const DATA_URL = /(data:[\w/+.-]{1,100};base64,)[A-Za-z\d+/=]{100,}/g;

/** The format stores text whole, or as a list of lines. */
const textSchema = z.union([z.string(), z.array(z.string()).transform((lines) => lines.join(''))]);

const outputSchema = z.object({
  text: textSchema.optional(),
  data: z.record(z.string(), z.unknown()).default({}),
  ename: z.string().optional(),
  evalue: z.string().default(''),
  traceback: z.array(z.string()).default([]),
});

const notebookSchema = z.object({
  cells: z.array(
    z.object({ cell_type: z.string(), source: textSchema, outputs: z.array(outputSchema).default([]) }),
  ),
});

/** A Jupyter notebook's cells and the text of their outputs. Nothing for a damaged one, which is best read as it is. */
export function renderNotebook(bytes: Buffer): Rendering | undefined {
  const cells = parse(bytes)?.cells;
  if (!cells?.length) return undefined;
  const lines = cells.flatMap(({ cell_type: type, source, outputs }, index) => {
    const shown = outputs.map((output) => textOf(output).trimEnd()).join('\n');
    return [
      `--- Cell ${index + 1} (${type}) ---`,
      withoutData(source).trimEnd(),
      ...(shown
        ? ['--- Output ---', clipMiddle(withoutData(stripVTControlCharacters(shown)), MAX_CELL_OUTPUT)]
        : []),
    ];
  });
  return {
    text: lines.join('\n'),
    summary: plural(cells.length, 'cell'),
    note: 'These are the cells of a notebook, not its JSON, so write cannot replace it. Use edit within one line of a cell, escaped as in JSON, or a script.',
  };
}

function parse(bytes: Buffer): z.infer<typeof notebookSchema> | undefined {
  try {
    return notebookSchema.parse(JSON.parse(new TextDecoder().decode(bytes)));
  } catch {
    return undefined;
  }
}

function textOf({ text, data, ename, evalue, traceback }: z.infer<typeof outputSchema>): string {
  if (text !== undefined) return text;
  if (ename !== undefined) return traceback.join('\n') || `${ename}: ${evalue}`;
  const plain = textSchema.safeParse(data['text/markdown'] ?? data['text/plain']).data;
  const omitted = Object.keys(data).filter((type) => !plain || type.startsWith('image/'));
  return [plain, ...omitted.map((type) => `[${type} left out]`)].filter(Boolean).join('\n');
}

function withoutData(text: string): string {
  return text.replace(DATA_URL, '$1…');
}
