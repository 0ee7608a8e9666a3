import { bareId } from '../protocol/session-id.ts';
import type { SessionFlags, SessionTarget } from '../protocol/target.ts';

export type { SessionFlags };

/** How long `baton run` waits, in all, for shell jobs and wake-ups. */
export const DEFAULT_WAIT_SECONDS = 600;

export const EXIT = { done: 0, failed: 1, usage: 2, refused: 3, interrupted: 130 } as const;

/** The session that `id` or `machine:id` names. */
export function targetNamed(name: string): SessionTarget {
  const [id = '', machine] = bareId(name).split(':').toReversed();
  return { flags: { resume: id }, machine };
}
