import type { AgentEvent } from '../../protocol/event.ts';
import { clipMiddle } from '../../system/text.ts';
import type { Item } from '../../protocol/transcript.ts';

const MAX_ITEMS = 200;
const MAX_TEXT = 100_000;
const MAX_TOTAL = 1_000_000;

/** The end of the session, with what the transcript folds away, in bounded memory. */
export class Recent {
  #kept: { item: Item; size: number }[] = [];
  #total = 0;
  #lastReply = '';

  get items(): Item[] {
    return this.#kept.map(({ item }) => item);
  }

  /** Whole, as the model wrote it. */
  get lastReply(): string {
    return this.#lastReply;
  }

  hear(event: AgentEvent): void {
    if (event.type === 'item') this.#keep(event.item);
    if (event.type !== 'session') return;
    this.#kept = [];
    this.#total = 0;
    this.#lastReply = '';
    for (const item of event.items) this.#keep(item);
  }

  #keep(whole: Item): void {
    if (whole.type === 'assistant' && whole.text.trim() !== '') this.#lastReply = whole.text.trim();
    const item = trimmed(whole);
    const size = Object.values(item).reduce<number>(
      (sum, value) => sum + (typeof value === 'string' ? value.length : 0),
      0,
    );
    this.#kept.push({ item, size });
    this.#total += size;
    while (this.#kept.length > MAX_ITEMS || this.#total > MAX_TOTAL)
      this.#total -= this.#kept.shift()?.size ?? this.#total;
  }
}

function trimmed(item: Item): Item {
  const cut = (text = ''): string => clipMiddle(text, MAX_TEXT);
  if (item.type === 'tool')
    return { ...item, output: cut(item.output), diff: cut(item.diff), images: undefined };
  if (item.type !== 'assistant') return { ...item, text: cut(item.text) };
  return { ...item, text: cut(item.text), reasoning: cut(item.reasoning), calls: [], replay: undefined };
}
