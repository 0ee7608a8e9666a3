export type Say = (channel: 'text' | 'reasoning', text: string) => void;

const OPEN = '<think>';
const CLOSE = '</think>';

/** Local servers may leave the model's reasoning in its text, in a leading `<think>` block. This takes it out. */
export class ThinkTagSplitter {
  readonly #say: Say;
  #place: 'start' | 'inside' | 'after' | 'answer' = 'start';
  /** Text that may turn out to be the start of a tag. */
  #held = '';

  constructor(say: Say) {
    this.#say = say;
  }

  push(delta: string): void {
    const text = this.#held + delta;
    this.#held = '';
    if (this.#place === 'start') this.#atStart(text);
    else if (this.#place === 'inside') this.#inside(text);
    else this.#answer(this.#place === 'after' ? text.trimStart() : text);
  }

  end(): void {
    this.#say(this.#place === 'inside' ? 'reasoning' : 'text', this.#held);
  }

  #atStart(text: string): void {
    const start = text.trimStart();
    if (start.startsWith(OPEN)) {
      this.#place = 'inside';
      this.#inside(start.slice(OPEN.length));
    } else if (OPEN.startsWith(start)) this.#held = text;
    else this.#answer(text);
  }

  #inside(text: string): void {
    const close = text.indexOf(CLOSE);
    if (close >= 0) {
      this.#say('reasoning', text.slice(0, close));
      this.#place = 'after';
      return this.push(text.slice(close + CLOSE.length));
    }
    const tail = text.slice(Math.max(0, text.lastIndexOf('<')));
    this.#held = CLOSE.startsWith(tail) ? tail : '';
    this.#say('reasoning', text.slice(0, text.length - this.#held.length));
  }

  #answer(text: string): void {
    if (text) this.#place = 'answer';
    this.#say('text', text);
  }
}
