/** About 3,000 tokens. No prose says the same thing for that long. */
const PROSE_SPAN = 12_000;
/** Code and data may well: a table of zeros, or a file of fixtures. */
const CODE_SPAN = 100_000;

/** Notices a model that repeats itself without end, in one stream of text. */
export class LoopGuard {
  readonly #isCode: boolean;
  #tail = '';
  #unchecked = '';
  #fences = 0;

  constructor(kind: 'prose' | 'code') {
    this.#isCode = kind === 'code';
  }

  /** Takes the next piece, and says whether all that came lately is one passage, four times or more. */
  loops(delta: string): boolean {
    this.#unchecked += delta;
    if (this.#unchecked.length < PROSE_SPAN / 4) return false;
    // With the end of what came before, in which a fence may have begun.
    this.#fences +=
      (this.#tail ? this.#tail.slice(-3) + this.#unchecked : `\n${this.#unchecked}`).split('\n```').length -
      1;
    this.#tail = (this.#tail + this.#unchecked).slice(-CODE_SPAN);
    this.#unchecked = '';
    const isProse = !this.#isCode && this.#fences % 2 === 0;
    return (isProse && this.#repeatsOver(PROSE_SPAN)) || this.#repeatsOver(CODE_SPAN);
  }

  #repeatsOver(span: number): boolean {
    const recent = this.#tail.slice(-span);
    return recent.length === span && recent.includes(recent.slice(0, span * 0.75), 1);
  }
}
