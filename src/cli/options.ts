export type { SessionFlags } from '../protocol/target.ts';

/** How long `baton run` waits, in all, for shell jobs and wake-ups. */
export const DEFAULT_WAIT_SECONDS = 600;

export const EXIT = { done: 0, failed: 1, usage: 2, refused: 3, interrupted: 130 } as const;
