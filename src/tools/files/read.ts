import { createReadStream } from 'node:fs';
import { buffer } from 'node:stream/consumers';
import { z } from 'zod';
import { UserError } from '../../system/errors.ts';
import { plural } from '../../system/text.ts';
import type { Tool } from '../../protocol/tool.ts';
import { defineTool, type Outcome } from '../define-tool.ts';
import { fitImage } from '../images/fit.ts';
import { imageTypeOf, MAX_IMAGE_BYTES, MAX_IMAGE_FILE_BYTES } from '../images/format.ts';
import { explainFileError, locate, notFound, type LocatedPath } from '../../system/locate.ts';
import { titled } from '../title.ts';
import type { FileScope } from './change-tool.ts';
import { formatSize, inspectFile, MAX_FILE_BYTES } from './disk.ts';
import { guessEncoding, guessNote } from '../../system/code-page.ts';
import { decode, detectEncoding, type Encoding } from '../../system/encoding.ts';
import { type FilePage, readPage } from './page.ts';
import { rendererFor } from './rendering.ts';
import { pathSchema } from '../../system/path-schema.ts';

const DEFAULT_LIMIT = 2000;
const MAX_RENDERED_BYTES = 64 * 1024 * 1024;

interface ReadOutcome extends Outcome {
  summary: string;
}

export function readTool({ seen, home }: FileScope): Tool {
  return defineTool({
    name: 'read',
    description:
      'Read a text file, PDF or notebook as numbered lines, or look at an image. Long files come in pages. Paths may be relative to the workspace.',
    schema: z.object({
      path: pathSchema,
      offset: z.int().min(0).optional().describe('First line, from 1. Only for a long file'),
      limit: z.int().min(1).optional().describe('Number of lines'),
    }),
    effect: 'read',
    access: ({ path }, workspace) => ({ paths: [locate(path, workspace, home).absolute] }),
    async run({ path, offset, limit = DEFAULT_LIMIT }, { workspace, signal }): Promise<ReadOutcome> {
      const place = locate(path, workspace, home);
      const stats = await inspectFile(place);
      if (!stats) throw await notFound(place);

      const bytes = await readStart(place, signal);
      const mediaType = imageTypeOf(bytes);
      const whole = bytes.length <= MAX_FILE_BYTES;
      if (mediaType) {
        const file = whole ? bytes : await readStart(place, signal, MAX_IMAGE_FILE_BYTES);
        return showImage(place, mediaType, file, stats.size);
      }

      const first = offset || 1;
      const render = rendererFor(place, bytes);
      if (render && stats.size > MAX_RENDERED_BYTES) {
        throw new UserError(
          `${place.shown} is ${formatSize(stats.size)}, over the limit of ${formatSize(MAX_RENDERED_BYTES)}. Take out the part you need with bash.`,
        );
      }
      const rendering = await render?.(
        whole ? bytes : await readStart(place, signal, MAX_RENDERED_BYTES),
        signal,
      );
      if (rendering) {
        const page = await readPage([rendering.text], first, limit);
        const { output, summary } = showPage(place, page, first);
        // The model knows this version, but has seen none of its lines, so it may edit the file and not replace it.
        if (whole) await seen.record(place, bytes, { text: output, first: 1, next: 1 });
        return {
          output: `${output}\n[${rendering.note}]`,
          summary: page.lines.length === page.total ? rendering.summary : `${rendering.summary}, ${summary}`,
        };
      }

      const encoding = whole ? await guessEncoding(bytes) : detectEncoding(wholeCharacters(bytes));
      if (!encoding) return nameBinary(place, stats.size);

      const chunks = whole ? [decode(bytes, encoding)] : streamText(place, encoding, signal);
      const page = await readPage(chunks, first, limit);
      const reading = showPage(place, page, first);
      const next = page.total === undefined ? first + page.lines.length : undefined;
      if (whole) await seen.record(place, bytes, { text: reading.output, first, next });
      return { ...reading, output: [reading.output, guessNote(encoding)].filter(Boolean).join('\n') };
    },
    title: ({ path }, result, workspace) => titled(locate(path, workspace, home).shown, result?.summary),
  });
}

/** Up to a byte more than the limit, whatever size the file claims: those in /proc claim none. */
async function readStart(
  { absolute, shown }: LocatedPath,
  signal: AbortSignal,
  limit = MAX_FILE_BYTES,
): Promise<Buffer> {
  return buffer(createReadStream(absolute, { end: limit, signal })).catch((error: unknown) => {
    throw explainFileError(error, shown);
  });
}

/** Cuts the start of a file to an even length, after an ASCII byte, so that it is valid if the file is. */
function wholeCharacters(start: Buffer): Buffer {
  return start.subarray(0, start.findLastIndex((byte, index) => index % 2 === 1 && byte < 0x80) + 1);
}

async function* streamText(
  place: LocatedPath,
  { charset }: Encoding,
  signal: AbortSignal,
): AsyncGenerator<string> {
  const decoder = new TextDecoder(charset);
  const chunks: AsyncIterable<Buffer> = createReadStream(place.absolute, { signal });
  for await (const chunk of chunks) yield decoder.decode(chunk, { stream: true });
}

function showPage({ shown }: LocatedPath, { lines, total }: FilePage, first: number): ReadOutcome {
  if (total === 0) return { output: `${shown} is empty.`, summary: 'empty' };
  if (total !== undefined && first > total) {
    throw new UserError(
      `${shown} has only ${plural(total, 'line')}. Leave out offset to read from the start.`,
    );
  }
  const last = first + lines.length - 1;
  const more = total === undefined ? [`[More follows: read on with offset ${last + 1}.]`] : [];
  const summary = lines.length === total ? plural(total, 'line') : `lines ${first}–${last}`;
  return { output: [...lines, ...more].join('\n'), summary };
}

async function showImage(
  { shown }: LocatedPath,
  mediaType: string,
  bytes: Buffer,
  size: number,
): Promise<ReadOutcome> {
  const fitted = size <= MAX_IMAGE_FILE_BYTES && (await fitImage(bytes));
  if (!fitted) {
    throw new UserError(
      `${shown} is an image of ${formatSize(size)}, over the limit of ${formatSize(MAX_IMAGE_BYTES)}, and is too large or too damaged to resize. Read a smaller copy.`,
    );
  }
  return {
    output: [`${shown} is an image (${mediaType}, ${formatSize(size)}).`, fitted.note]
      .filter(Boolean)
      .join(' '),
    images: [fitted.image],
    summary: `image, ${formatSize(size)}`,
  };
}

function nameBinary({ shown }: LocatedPath, size: number): ReadOutcome {
  return {
    output: `${shown} is a binary file of ${formatSize(size)}. To inspect it, use a suitable command in bash.`,
    summary: `binary, ${formatSize(size)}`,
  };
}
