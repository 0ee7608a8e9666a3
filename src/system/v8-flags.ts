/** From bin/code-cache.js. Absent when the source runs unbundled. */
const { batonSetV8Flags } = globalThis as { batonSetV8Flags?: (flags: string) => void };

export const FOR_WAITING = [
  // The young generation would grow from 2 MB to 32 or more.
  '--semi-space-growth-factor=1',
  // The old one would reach up to four times what is in use before it is collected.
  '--heap-growing-percent=20',
  // Compiling with inlining took a tenth of the CPU time of a streamed reply.
  '--no-turbo-inlining',
];

/** V8's defaults suit a busy server. The interface and a host last for days, and mostly wait. */
export function tuneV8ForWaiting(): void {
  batonSetV8Flags?.(FOR_WAITING.join(' '));
}
