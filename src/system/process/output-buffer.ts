/** Keeps the start and the end of a stream of text. Offsets count from its start, dropped text included. */
export class OutputBuffer {
  readonly #headLimit: number;
  readonly #tailLimit: number;
  #head = '';
  #tail = '';
  #length = 0;

  constructor(headLimit = 64_000, tailLimit = 256_000) {
    this.#headLimit = headLimit;
    this.#tailLimit = tailLimit;
  }

  /** How many characters were ever appended: the offset of the next one. */
  get length(): number {
    return this.#length;
  }

  append(text: string): void {
    const room = this.#headLimit - this.#head.length;
    this.#length += text.length;
    this.#head += text.slice(0, room);
    this.#tail += text.slice(room);
    // Trimming copies the tail, so it waits until there is as much to drop as to keep.
    if (this.#tail.length > 2 * this.#tailLimit) this.#tail = this.#tail.slice(-this.#tailLimit);
  }

  /** The last characters, at most `limit` of them. */
  tail(limit: number): string {
    return this.#slice(Math.max(this.#length - limit, this.#keptFrom()), this.#length).toWellFormed();
  }

  /** Everything from `offset` on. Past `limit`, or where text was dropped, a note stands for the middle. */
  read(offset = 0, limit = Infinity): string {
    const keptFrom = this.#keptFrom();
    if (offset >= keptFrom && this.#length - offset <= limit) {
      return this.#slice(offset, this.#length).toWellFormed();
    }
    const readableTo = offset >= keptFrom ? this.#length : Math.max(offset, this.#head.length);
    const gapStart = Math.min(offset + Math.floor(limit / 2), readableTo);
    const gapEnd = Math.max(this.#length - (limit - (gapStart - offset)), keptFrom);
    const note = `\n[… ${gapEnd - gapStart} characters left out …]\n`;
    return (this.#slice(offset, gapStart) + note + this.#slice(gapEnd, this.#length)).toWellFormed();
  }

  /** The offset from which nothing is missing. */
  #keptFrom(): number {
    const tailStart = this.#length - this.#tail.length;
    return tailStart === this.#head.length ? 0 : tailStart;
  }

  #slice(from: number, to: number): string {
    const tailStart = this.#length - this.#tail.length;
    const inTail = (offset: number): number => Math.max(0, offset - tailStart);
    return this.#head.slice(from, to) + this.#tail.slice(inTail(from), inTail(to));
  }
}
