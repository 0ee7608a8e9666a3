import type { Duplex } from 'node:stream';

/** Joins two connections in both directions. A failure of either ends both. */
export function splice(one: Duplex, other: Duplex): void {
  one.allowHalfOpen = other.allowHalfOpen = true;
  one.on('error', () => other.destroy()).pipe(other);
  other.on('error', () => one.destroy()).pipe(one);
}
