import type { AgentEvent } from '../../../protocol/event.ts';
import type { Item } from '../../../protocol/transcript.ts';
import { loadGrammars } from '../../text/grammars.ts';

/** Enough of an unfinished line to hold a fence and its label. */
const FENCE_REACH = 200;
/** How long writing may hold the thread that reads keys, give or take a step. */
const TURN_MS = 12;

/**
 * Events wait here, in order, to be written a step at a time with keys read in between. They also wait while a
 * grammar that they need loads, since printed rows cannot be coloured later.
 */
export class WriteQueue {
  readonly #write: (event: AgentEvent) => Iterator<void>;
  readonly #onReady: () => void;
  readonly #jobs: Iterator<void>[] = [];
  #waits = 0;
  #partialLine = '';

  /** `onReady` is called when a wait is over, and there is `work` to do again. */
  constructor(write: (event: AgentEvent) => Iterator<void>, onReady: () => void) {
    this.#write = write;
    this.#onReady = onReady;
  }

  push(event: AgentEvent): void {
    const loaded = loadGrammars(this.#markdownOf(event));
    if (loaded) void this.#waitFor(loaded);
    this.#jobs.push(this.#write(event));
  }

  /** Writes for about `TURN_MS`, and schedules the rest. */
  work(): void {
    if (this.#waits > 0) return;
    const deadline = performance.now() + TURN_MS;
    while (this.#jobs.length > 0 && performance.now() < deadline) this.#step();
    if (this.#jobs.length > 0) void this.#waitFor(new Promise((resolve) => setImmediate(resolve)));
  }

  /** Writes all that is left, with or without its colours. */
  drain(): void {
    while (this.#jobs.length > 0) this.#step();
  }

  #step(): void {
    if (this.#jobs[0]?.next().done) this.#jobs.shift();
  }

  async #waitFor(awaited: Promise<unknown>): Promise<void> {
    this.#waits += 1;
    await awaited;
    this.#waits -= 1;
    if (this.#jobs.length > 0) this.#onReady();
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
