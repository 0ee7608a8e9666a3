import { passageId } from '../schema.ts';

/** What the full-text index alone can tell of sessions, by key. Thousands of objects would cost more than the search. */
export class CandidateTable {
  /** The sessions that have every quoted phrase. */
  readonly keys: number[] = [];
  /** Zero for any other session. */
  readonly scores: Float64Array;
  /** The part of the score that is for the title. */
  readonly titled: Float64Array;
  /** 1 if it has every term but the hints. */
  readonly complete: Uint8Array;
  /** The number of the passage that matches best, or 0 if only the title does. */
  readonly passages: Uint16Array;

  constructor(lastKey: number) {
    this.scores = new Float64Array(lastKey + 1);
    this.titled = new Float64Array(lastKey + 1);
    this.complete = new Uint8Array(lastKey + 1);
    this.passages = new Uint16Array(lastKey + 1);
  }

  bestPassageId(key: number): number | undefined {
    const number = this.passages[key];
    return number ? passageId(key, number) : undefined;
  }
}
