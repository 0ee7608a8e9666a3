import { z } from 'zod';
import type { SessionHost, Slot } from '../../protocol/feature.ts';
import type { TeamMember } from '../../protocol/team.ts';
import { dutySchema } from './report-loop.ts';
import { checkoutSchema } from '../../config/worktree-records.ts';

const memberRecordSchema = z.object({
  name: z.string(),
  /** Its child's handle. */
  workId: z.string(),
  agent: z.string(),
  state: z.enum(['working', 'idle', 'stopped', 'failed']),
  /** How its last work ended. */
  note: z.string().optional(),
  /** Whether it has had a process. */
  started: z.boolean().optional(),
  duty: dutySchema,
  turns: z.number(),
  tokens: z.number(),
  workedMs: z.number(),
  shutdown: z.enum(['requested', 'approved', 'rejected']).optional(),
  worktree: checkoutSchema.optional(),
});
export type MemberRecord = z.infer<typeof memberRecordSchema>;

/** Whether it can be given mail and tasks. */
export function isRunning({ state }: Pick<TeamMember, 'state'>): boolean {
  return state !== 'stopped' && state !== 'failed';
}

const teamRecordSchema = z.object({
  id: z.string(),
  name: z.string(),
  description: z.string().optional(),
  members: z.array(z.string()),
  /** What the lead has been told, so that it is told once. */
  stallTold: z.boolean().optional(),
  limitTold: z.boolean().optional(),
});
export type TeamRecord = z.infer<typeof teamRecordSchema>;

/** Null once the team has been deleted. */
export function teamSlot(host: SessionHost): Slot<TeamRecord | null> {
  return host.slot('team', teamRecordSchema.nullable());
}

export function memberSlot(host: SessionHost, name: string): Slot<MemberRecord> {
  return host.slot(`team-member:${name}`, memberRecordSchema);
}
