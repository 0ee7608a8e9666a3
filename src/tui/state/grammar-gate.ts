import { setImmediate as nextTurn } from 'node:timers/promises';
import type { AgentEvent } from '../../protocol/event.ts';
import type { Item } from '../../protocol/transcript.ts';
import { loadGrammars } from '../text/grammars.ts';
import { inPieces } from './replay.ts';

/** Enough of an unfinished line to hold a fence and its label. */
const FENCE_REACH = 200;
/** More than this are delivered a turn of the event loop apart. */
const PIECES_AT_ONCE = 8;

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
    const pieces = inPieces(event);
    if (loaded || pieces.length > PIECES_AT_ONCE) void this.#holdUntil(loaded);
    this.#held.push(...pieces);
    if (this.#loading === 0) this.release();
  }

  /** Delivers what is held, with or without its colours. */
  release(): void {
    for (const event of this.#held.splice(0)) this.#deliver(event);
  }

  async #holdUntil(loaded: Promise<unknown> | undefined): Promise<void> {
    this.#loading += 1;
    await loaded;
    let hasDelivered = false;
    while (this.#loading === 1 && this.#held.length > 0) {
      this.#deliver(this.#held.shift()!);
      hasDelivered = true;
      await nextTurn();
    }
    this.#loading -= 1;
    if (hasDelivered) this.#onOpened();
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
