import type { AgentEvent } from '../../protocol/event.ts';
import type { Item } from '../../protocol/transcript.ts';
import { loadGrammars } from '../text/grammars.ts';

/** Enough of an unfinished line to hold a fence and its label. */
const FENCE_REACH = 200;

/** Printed rows cannot be coloured later, so events wait here, in order, while a grammar that they need loads. */
export class GrammarGate {
  readonly #deliver: (event: AgentEvent) => void;
  readonly #onOpened: () => void;
  #held: AgentEvent[] = [];
  #loading = 0;
  #partialLine = '';

  constructor(deliver: (event: AgentEvent) => void, onOpened: () => void) {
    this.#deliver = deliver;
    this.#onOpened = onOpened;
  }

  pass(event: AgentEvent): void {
    const loaded = loadGrammars(this.#markdownOf(event));
    if (loaded) void this.#holdUntil(loaded);
    this.#held.push(event);
    if (this.#loading === 0) this.release();
  }

  /** Delivers what is held, with or without its colours. */
  release(): void {
    for (const event of this.#held.splice(0)) this.#deliver(event);
  }

  async #holdUntil(loaded: Promise<unknown>): Promise<void> {
    this.#loading += 1;
    await loaded;
    this.#loading -= 1;
    if (this.#loading > 0 || this.#held.length === 0) return;
    this.release();
    this.#onOpened();
  }

  #markdownOf(event: AgentEvent): string {
    if (event.type === 'session') return event.items.map(markdownOf).join('\n');
    if (event.type === 'item') return markdownOf(event.item);
    if (event.type !== 'delta' || event.channel !== 'text') return '';
    const text = this.#partialLine + event.text;
    this.#partialLine = text.slice(text.lastIndexOf('\n') + 1).slice(-FENCE_REACH);
    return text;
  }
}

function markdownOf(item: Item): string {
  return item.type === 'assistant' || item.type === 'info' ? item.text : '';
}
