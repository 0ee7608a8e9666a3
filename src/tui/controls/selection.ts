/** Moves a list's selection, stopping at either end. */
export function moveSelection(selected: number, by: number, count: number): number {
  return Math.max(0, Math.min(count - 1, selected + by));
}
