import type { z } from 'zod';

/** Each fault after the name of its field, for schemas whose messages complete that sentence. */
export function problemsOf({ issues }: z.ZodError): string {
  return issues.map(({ path, message }) => `${path.join('.') || 'it'} ${message}`).join('; ');
}
