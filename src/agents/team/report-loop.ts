import { z } from 'zod';
import type { ToolCall } from '../../protocol/transcript.ts';

const MAX_REMINDERS = 2;

/** What a worker owes its lead. */
export const dutySchema = z.object({ owed: z.boolean(), reminders: z.number() });
export type Duty = z.infer<typeof dutySchema>;

export const ASSIGNED: Duty = { owed: true, reminders: 0 };
export const DISCHARGED: Duty = { owed: false, reminders: 0 };

/** Other agents put their MCP server's name before a tool's. */
const BOOKKEEPING = /(^|[_.:/-])(team_|memory_|todo_?write|update_plan|tool_?search|schedule_wakeup)/i;
const COURTESY =
  /\b(ok(ay)?|thanks?( you)?|thx|great|good|nice|perfect|excellent|well done|got it|noted|received|understood|ack(nowledged)?|(looks|sounds) good|lgtm|cheers|job|work|a lot|(so|very) much|for (the|your) (report|update|help)|that['’]?s all|no (reply|action) needed|you['’]re welcome)\b/gi;
const PROMISE =
  /^(\W*(ok(ay)?|sure|got it|understood)\b)?\W*(start(ing|ed)( now| on| work|\W*$)|on it|will do|working on|looking into|i(['’]ll| will|['’]m (starting|working|on it)| am (starting|working)))/i;
/** Anything longer says more than its opening words do. */
const BRIEF = 120;

/** Whether a message from the lead gives work, and is not a mere acknowledgement. */
export function givesWork(body: string): boolean {
  return body.length > BRIEF || /[\p{L}\p{N}?]/u.test(body.replace(COURTESY, ''));
}

/** Work that follows a report has not been reported on. Bookkeeping is not work. */
export function afterCall(duty: Duty, { name }: Pick<ToolCall, 'name'>): Duty {
  return duty.owed || BOOKKEEPING.test(name) ? duty : { ...duty, owed: true };
}

/** After a message has reached the lead. A promise to start is not a result. */
export function afterReport(duty: Duty, body: string): Duty {
  return body.length <= BRIEF && PROMISE.test(body) ? duty : { ...duty, owed: false };
}

/** What becomes of a worker that has stopped. */
export function atStop(duty: Duty): { verdict: 'rest' | 'remind' | 'forward'; duty: Duty } {
  if (!duty.owed) return { verdict: 'rest', duty: DISCHARGED };
  if (duty.reminders >= MAX_REMINDERS) return { verdict: 'forward', duty: DISCHARGED };
  return { verdict: 'remind', duty: { owed: true, reminders: duty.reminders + 1 } };
}
