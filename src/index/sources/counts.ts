/** A count of tokens in another agent's record. Anything that cannot be one is 0. */
export function countOf(value: unknown): number {
  return typeof value === 'number' && value > 0 && value < 1e12 ? Math.round(value) : 0;
}

/** Agents write 0 for a model whose price they do not know. */
export function recordedCost(value: unknown): number | undefined {
  return typeof value === 'number' && value > 0 && Number.isFinite(value) ? value : undefined;
}
