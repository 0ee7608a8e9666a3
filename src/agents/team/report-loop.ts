import { z } from 'zod';
import type { ToolCall } from '../../protocol/transcript.ts';

const MAX_REMINDERS = 2;
/** Keeps two agents from thanking each other for ever. It is a count, since thanks cannot be told from a question. */
export const MAX_WAKES_WITHOUT_WORK = 3;

/** What a worker owes its lead. */
export const dutySchema = z.object({ owed: z.boolean(), reminders: z.number() });
export type Duty = z.infer<typeof dutySchema>;

export const ASSIGNED: Duty = { owed: true, reminders: 0 };
export const DISCHARGED: Duty = { owed: false, reminders: 0 };

/** Other agents put their MCP server's name before a tool's. */
const BOOKKEEPING = /(^|[_.:/-])(team_|memory_|todo_?write|update_plan|tool_?search|schedule_wakeup)/i;

export function isWork({ name }: Pick<ToolCall, 'name'>): boolean {
  return !BOOKKEEPING.test(name);
}

/** The answers that no report holds word for word, each once, latest first. What they mean is never guessed. */
export function unreported(answers: readonly string[], reports: readonly string[]): string[] {
  const padded = (text: string): string => ` ${text.trim().replace(/\s+/g, ' ')} `;
  const told = reports.map(padded);
  return [...new Set(answers.toReversed())].filter(
    (answer) => answer.trim() && !told.some((report) => report.includes(padded(answer))),
  );
}

/** The duty after one more reminder, if one is due to a worker that has stopped. */
export function afterReminder({ owed, reminders }: Duty): Duty | undefined {
  return owed && reminders < MAX_REMINDERS ? { owed, reminders: reminders + 1 } : undefined;
}
