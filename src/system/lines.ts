import { UserError } from './errors.ts';

/** Several times a record that carries a screenful of images. */
export const MAX_LINE_BYTES = 64 * 1024 * 1024;

const LINE_FEED = 0x0a;

type Chunks = AsyncIterable<Buffer | Uint8Array>;

export interface InputLine {
  /** Absent when the line was over the limit. */
  text: string | undefined;
  /** The byte offset at which the next line starts. */
  end: number;
  /** False for a last line that no line feed follows, which may still be being written. */
  terminated: boolean;
}

/** Splits on the LF byte alone, since `readline` also splits on the U+2028 that JSON strings may hold. */
export class LineSplitter {
  #pieces: Buffer[] = [];
  #length = 0;
  #offset: number;

  /** `offset` is where in its file the first chunk starts. */
  constructor(offset = 0) {
    this.#offset = offset;
  }

  /** Whether the unfinished line has passed the limit. Its bytes are counted, but no longer kept. */
  get overflowing(): boolean {
    return this.#length > MAX_LINE_BYTES;
  }

  /** The lines that this chunk completes. */
  *push(chunk: Uint8Array): Generator<InputLine> {
    const bytes = Buffer.from(chunk.buffer, chunk.byteOffset, chunk.byteLength);
    let start = 0;
    for (let end = bytes.indexOf(LINE_FEED); end >= 0; end = bytes.indexOf(LINE_FEED, start)) {
      this.#keep(bytes.subarray(start, end));
      start = end + 1;
      yield this.#take(true);
    }
    if (start < bytes.length) this.#keep(bytes.subarray(start));
  }

  /** What follows the last line feed, if anything. */
  *finish(): Generator<InputLine> {
    if (this.#length > 0) yield this.#take(false);
  }

  #keep(piece: Buffer): void {
    this.#length += piece.length;
    if (this.overflowing) this.#pieces = [];
    else this.#pieces.push(piece);
  }

  #take(terminated: boolean): InputLine {
    const bytes = this.#pieces.length > 1 ? Buffer.concat(this.#pieces) : this.#pieces[0];
    this.#offset += this.#length + (terminated ? 1 : 0);
    this.#pieces = [];
    this.#length = 0;
    return { text: bytes?.toString(), end: this.#offset, terminated };
  }
}

/** The lines of a stream, without their line feeds. Throws as soon as one passes `MAX_LINE_BYTES`. */
export async function* splitLines(chunks: Chunks): AsyncGenerator<string> {
  const splitter = new LineSplitter();
  for await (const chunk of chunks) {
    for (const line of splitter.push(chunk)) yield line.text ?? refuseLongLine();
    if (splitter.overflowing) refuseLongLine();
  }
  for (const line of splitter.finish()) yield line.text ?? refuseLongLine();
}

function refuseLongLine(): never {
  throw new UserError(
    `A line is longer than the limit of ${MAX_LINE_BYTES / 2 ** 20} MB. Send less at once.`,
  );
}
