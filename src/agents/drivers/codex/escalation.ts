import { createReadStream } from 'node:fs';
import { stat } from 'node:fs/promises';
import { text } from 'node:stream/consumers';
import { z } from 'zod';
import { parseJson } from '../../../system/fields.ts';

/** The call that Codex asks about is among the last things that it wrote. */
const TAIL_BYTES = 1024 * 1024;

const callSchema = z.object({
  payload: z.union([
    z.object({ type: z.literal('function_call'), call_id: z.string(), arguments: z.string() }),
    z.object({ type: z.literal('custom_tool_call'), call_id: z.string(), input: z.string() }),
  ]),
});
const sandboxedSchema = z.object({ sandbox_permissions: z.literal('use_default').nullish() });

/**
 * Whether approving this command would take it out of Codex's sandbox. When the model gives no justification, Codex's
 * question looks like any other, and only the thread's transcript tells. A call that is not there counts as leaving.
 */
export async function isEscalated(callId: unknown, transcript: string | undefined): Promise<boolean> {
  const size = transcript && (await stat(transcript).catch(() => undefined))?.size;
  if (!size) return false;
  const tail = await text(createReadStream(transcript, { start: Math.max(0, size - TAIL_BYTES) }));
  const calls = tail
    .split('\n')
    .flatMap(
      (line) => (line.includes('"call_id"') && callSchema.safeParse(parseJson(line)).data?.payload) || [],
    );
  const call = calls.findLast(({ call_id }) => call_id === callId) ?? calls.at(-1);
  // A script that the model wrote starts commands under ids of their own.
  if (call?.type === 'custom_tool_call') return /sandbox_permissions|escalat/.test(call.input);
  return call?.call_id !== callId || !sandboxedSchema.safeParse(parseJson(call?.arguments ?? '')).success;
}
