import { lastPassageId, passageId, sessionOf } from '../schema.ts';
import type { IdRange } from './postings.ts';

/** Reading through this many sessions takes about as long as starting another lookup. */
const GAP = 1000;

/** The sessions in which common terms are looked up. Keys go by when a session was indexed, so the latest may lie anywhere. */
export class Scope {
  /** They cover the sessions, and the short gaps between them. In order. */
  readonly ranges: IdRange[] = [];
  readonly #members: Uint8Array;

  constructor(keys: number[]) {
    const sorted = new Uint32Array(keys).toSorted();
    this.#members = new Uint8Array((sorted.at(-1) ?? 0) + 1);
    for (const key of sorted) {
      this.#members[key] = 1;
      const last = this.ranges.at(-1);
      if (last && key - sessionOf(last[1]) <= GAP) last[1] = lastPassageId(key);
      else this.ranges.push([passageId(key, 0), lastPassageId(key)]);
    }
  }

  /** The rows that belong to these sessions. */
  select(ids: number[]): number[] {
    return ids.filter((id) => this.#members[sessionOf(id)] === 1);
  }
}
