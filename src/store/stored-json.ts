import type { z } from 'zod';
import { UserError } from '../system/errors.ts';

/** Nothing if the text is not JSON, or not of that shape. */
export function readStored<Value>(schema: z.ZodType<Value>, json: string): Value | undefined {
  try {
    return schema.parse(JSON.parse(json));
  } catch {
    return undefined;
  }
}

/** For what was said, which a session must not go on without. */
export function requireStored<Value>(schema: z.ZodType<Value>, json: string, sessionId: string): Value {
  const value = readStored(schema, json);
  if (value !== undefined) return value;
  throw new UserError(
    `A message in session ${sessionId} is damaged, or from another version of baton. ` +
      'It was left as it is. Update baton, or start a new session.',
  );
}
