import { clip, visibleLine } from '../system/text.ts';

const MAX_SUBJECT = 100;

/** Stands in for an argument that has nothing to show, so that no title is empty. */
export const BLANK = '(blank)';

/**
 * `src/cart.ts · +2 −1`. With no outcome yet, the call may be up for approval, so every character of the subject is
 * there to see. Afterwards a long subject is cut, so that it cannot push out the outcome.
 */
export function titled(subject: string, outcome?: string): string {
  const shown = subject.trim() === '' ? BLANK : visibleLine(subject);
  return outcome ? `${clip(shown, MAX_SUBJECT)} · ${outcome}` : shown;
}

/** A plan's first line, which is usually its heading. */
export function planTitle(plan: string): string {
  return plan
    .trim()
    .replace(/^#+\s*/, '')
    .split('\n', 1)
    .join('');
}
