import type { ReadRange, SessionPage } from '../protocol/history.ts';
import type { Item } from '../protocol/transcript.ts';
import { safeItem } from './item-text.ts';
import { isFromUser } from './user-words.ts';

/** For each end of a page: about twice what the largest models can take. */
const MAX_LENGTH = 8_000_000;
/** So few items can be held whole until the end, which spares masking all those that went before them. */
const FEW = 100;

interface Measured {
  item: Item;
  length: number;
}

type Kept = Pick<SessionPage, 'items' | 'between' | 'latest' | 'lastRequest' | 'total'>;

/** Keeps a range of the items that stream past, and the last few, in bounded memory. */
export class ItemWindow {
  readonly #range: ReadRange;
  readonly #items: Item[] = [];
  #itemsLength = 0;
  /** By position. A map drops its oldest entry without moving the rest. */
  readonly #latest = new Map<number, Measured>();
  #latestLength = 0;
  readonly #between: Measured[] = [];
  #betweenLength = 0;
  readonly #unmasked = new Map<number, Item>();
  #lastRequest: Item | undefined;
  #total = 0;

  constructor(range: ReadRange) {
    this.#range = range;
  }

  /** Where the items that matter begin, from the end if negative. Nothing if the start matters. */
  get start(): number | undefined {
    const { offset = 0, first = 0, last = 0, between } = this.#range;
    if (first > 0 || between) return offset || undefined;
    return last > 0 ? -last : Infinity;
  }

  /** Counts items that lie before `start` and were not read. */
  skip(count: number): void {
    this.#total += count;
  }

  add(given: Item): void {
    const { offset = 0, first = 0, last = 0, between } = this.#range;
    const position = this.#total++;
    if (given.type === 'user') this.#lastRequest = given;
    const inRange = this.#items.length < first && this.#itemsLength < MAX_LENGTH;
    if (position < offset || (!inRange && last === 0)) return;
    if (inRange || between || last > FEW) return this.#keep(given, position, inRange);
    this.#unmasked.set(position, given);
    this.#unmasked.delete(position - last);
  }

  #keep(given: Item, position: number, inRange: boolean): void {
    const { last = 0, textLimit } = this.#range;
    // The copy through JSON lets go of the long string that a clipped one would still point into.
    const json = JSON.stringify(safeItem(given, textLimit));
    const item = JSON.parse(json) as Item;
    if (inRange) {
      this.#items.push(item);
      this.#itemsLength += json.length;
      return;
    }
    this.#latest.set(position, { item, length: json.length });
    this.#latestLength += json.length;
    while (this.#latest.size > last || (this.#latestLength > MAX_LENGTH && this.#latest.size > 1)) {
      const oldest = position - this.#latest.size + 1;
      const dropped = this.#latest.get(oldest);
      this.#latestLength -= dropped?.length ?? 0;
      this.#latest.delete(oldest);
      if (dropped && this.#range.between) this.#keepBetween(dropped);
    }
  }

  #keepBetween(dropped: Measured): void {
    if (dropped.item.type !== 'summary' && !isFromUser(dropped.item)) return;
    this.#between.push(dropped);
    this.#betweenLength += dropped.length;
    while (this.#betweenLength > MAX_LENGTH) this.#betweenLength -= this.#between.shift()?.length ?? 0;
  }

  finish(): Kept {
    for (const [position, item] of this.#unmasked) this.#keep(item, position, false);
    const request = this.#lastRequest && safeItem(this.#lastRequest, this.#range.textLimit);
    return {
      items: this.#items,
      ...(this.#range.between && { between: this.#between.map(({ item }) => item) }),
      latest: [...this.#latest.values()].map(({ item }) => item),
      lastRequest: request?.type === 'user' ? request : undefined,
      total: this.#total,
    };
  }
}
