/** BM25's k1 and b: how soon repeats stop counting, and how much a longer text is discounted. */
export interface Bm25 {
  saturation: number;
  lengthEffect: number;
}

/** A count, as it would be in a text of typical length. */
export function normalised(count: number, relativeLength: number, { lengthEffect }: Bm25): number {
  return count / (1 - lengthEffect + lengthEffect * relativeLength);
}

/** What a normalised count is worth. */
export function termWeight(count: number, { saturation }: Bm25): number {
  return (count * (saturation + 1)) / (count + saturation);
}

/** Never zero: FTS5's own figure ignores a word that half of a small index has. */
export function idf(holders: number, total: number): number {
  return Math.log(1 + (Math.max(0, total - holders) + 1) / (holders + 0.5));
}
