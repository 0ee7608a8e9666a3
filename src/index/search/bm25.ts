/** BM25's k1, at its usual value. */
const SATURATION = 1.2;

/** What a term's count is worth in a text. `lengthEffect` is BM25's b. */
export function termWeight(count: number, relativeLength: number, lengthEffect: number): number {
  const damping = SATURATION * (1 - lengthEffect + lengthEffect * relativeLength);
  return (count * (SATURATION + 1)) / (count + damping);
}

/** Never zero: FTS5's own figure ignores a word that half of a small index has. */
export function idf(holders: number, total: number): number {
  return Math.log(1 + (Math.max(0, total - holders) + 1) / (holders + 0.5));
}
