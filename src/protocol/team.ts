import { z } from 'zod';
import { worktreeStatusSchema } from './work.ts';

/** The name under which the creator of a team joins it. */
export const LEAD = 'lead';

/** A worker. The lead is the session itself. */
const teamMemberSchema = z.object({
  name: z.string(),
  /** What `watch-work`, `message-work`, `stop-work` and `/takeover` call it. */
  workId: z.string(),
  agent: z.string(),
  /** Mail wakes an idle member, and never a stopped or failed one. */
  state: z.enum(['starting', 'working', 'idle', 'stopped', 'failed']),
  /** The title of its current tool call, or how its last turn ended. */
  activity: z.string().optional(),
  unread: z.number(),
  /** When its current or last stretch of work began, and when that ended. */
  startedAt: z.number(),
  endedAt: z.number().optional(),
  turns: z.number(),
  tokens: z.number(),
  /** The branch of its worktree, if it has one. */
  branch: z.string().optional(),
  worktree: worktreeStatusSchema.optional(),
});
export type TeamMember = z.infer<typeof teamMemberSchema>;

export const teamTaskSchema = z.object({
  id: z.string(),
  subject: z.string(),
  status: z.enum(['pending', 'claimed', 'in_progress', 'completed', 'failed', 'deleted']),
  owner: z.string().optional(),
  /** The unfinished tasks that it waits for. */
  blockedBy: z.array(z.string()),
});
export type TeamTask = z.infer<typeof teamTaskSchema>;

/** One message to one recipient. */
const mailEntrySchema = z.object({
  id: z.string(),
  at: z.number(),
  from: z.string(),
  to: z.string(),
  /** Its summary, or the start of its body. */
  text: z.string(),
  state: z.enum(['queued', 'delivered', 'failed']),
  /** Why it failed. */
  reason: z.string().optional(),
});
export type MailEntry = z.infer<typeof mailEntrySchema>;

const limitUseSchema = z.object({ used: z.number(), max: z.number() });
export type LimitUse = z.infer<typeof limitUseSchema>;

/** `members` counts the lead. `turns` holds for each member, and gives the busiest one's use. */
const teamLimitsSchema = z.object({
  members: limitUseSchema,
  messages: limitUseSchema,
  turns: limitUseSchema,
  minutes: limitUseSchema,
});
type TeamLimits = z.infer<typeof teamLimitsSchema>;

/** The most that the settings allow of each. */
export type MemberLimits = Record<keyof TeamLimits, number>;

export const teamSnapshotSchema = z.object({
  id: z.string(),
  name: z.string(),
  members: z.array(teamMemberSchema),
  /** By id, without the deleted ones. Past the bound, completed ones are left out first. */
  tasks: z.array(teamTaskSchema),
  /** Counts the tasks that were left out too. */
  progress: z.object({ completed: z.number(), total: z.number() }),
  /** The latest mail, oldest first. */
  mail: z.array(mailEntrySchema),
  limits: teamLimitsSchema,
});
export type TeamSnapshot = z.infer<typeof teamSnapshotSchema>;

/** The one line that stands for a message in its recipient's transcript. */
export function mailTitle({ from, to, text }: Pick<MailEntry, 'from' | 'to' | 'text'>): string {
  // A title is not rendered, so the marks of headings, bold and code would only be noise.
  const plain = text
    .replace(/^#{1,6} +|(?<=\s)#{2,6} +/g, '')
    .replace(/(?<![\w/*])(\*\*|`)(?=[^\s/])(.+?)\1/g, '$2');
  return `${from} → ${to}: ${plain}`;
}
