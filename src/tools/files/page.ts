import { clip } from '../../system/text.ts';
import { MAX_OUTPUT } from '../define-tool.ts';
import { toLineFeeds } from '../../system/line-ends.ts';

export const MAX_LINE = 2000;
export const LINE_CUT = '[line cut; use bash to see the rest]';
/** Leaves room for the note on how to read on. */
const MAX_PAGE = MAX_OUTPUT - 200;

export interface FilePage {
  /** Each after its number and a tab. */
  lines: string[];
  /** How many lines the file has, if the page reaches its end. */
  total?: number;
}

/** Reads no further than the page needs, and holds no more than one chunk and the page. */
export async function readPage(
  chunks: AsyncIterable<string> | Iterable<string>,
  first: number,
  limit: number,
): Promise<FilePage> {
  const lines: string[] = [];
  let number = 0;
  let size = 0;
  for await (const batch of linesOf(chunks)) {
    for (const line of batch) {
      if (++number < first) continue;
      const note = line.length > MAX_LINE ? ` ${LINE_CUT}` : '';
      const numbered = `${number}\t${clip(line, MAX_LINE)}${note}`;
      size += numbered.length + 1;
      if (lines.length === limit || size > MAX_PAGE) return { lines };
      lines.push(numbered);
    }
  }
  return { lines, total: number };
}

async function* linesOf(chunks: AsyncIterable<string> | Iterable<string>): AsyncGenerator<string[]> {
  let unfinished = '';
  let afterReturn = false;
  for await (const chunk of chunks) {
    const rest = afterReturn && chunk.startsWith('\n') ? chunk.slice(1) : chunk;
    afterReturn = chunk.endsWith('\r');
    const lines = (unfinished + toLineFeeds(rest)).split('\n');
    unfinished = (lines.pop() ?? '').slice(0, MAX_LINE + 1);
    yield lines;
  }
  if (unfinished) yield [unfinished];
}
