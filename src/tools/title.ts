import { oneLine } from '../protocol/text.ts';

const MAX_SUBJECT = 100;

/** Stands in for an argument that has nothing to show, so that no title is empty. */
export const BLANK = '(blank)';

/** `src/cart.ts · +2 −1`. A long subject is cut, so that it cannot push out the outcome. */
export function titled(subject: string, outcome?: string): string {
  const short = oneLine(subject, MAX_SUBJECT) || BLANK;
  return outcome ? `${short} · ${outcome}` : short;
}
