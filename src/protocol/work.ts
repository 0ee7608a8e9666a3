import { z } from 'zod';

/** Where the work in a git worktree stands. */
export const worktreeStatusSchema = z.object({
  /** What `/land` and `/diff` call it. */
  name: z.string(),
  branch: z.string(),
  /** The commits that the branch it came from lacks. */
  ahead: z.number(),
  /** The files that are changed or new, and not committed. */
  uncommitted: z.number(),
});
export type WorktreeStatus = z.infer<typeof worktreeStatusSchema>;

/** Something that goes on beside the conversation: a sub-agent, a shell job or a service. */
export const workSchema = z.object({
  /** The handle or job id that the model and the user call it by: `baton#1`, `job-1`. */
  id: z.string(),
  /** A run parks on agents and jobs, never on services. */
  kind: z.enum(['agent', 'job', 'service']),
  /** The vendor of a sub-agent that is not a baton. */
  agent: z.string().optional(),
  title: z.string(),
  /** Whether it is unable to change files. */
  readOnly: z.boolean().optional(),
  /** A team's member, which is `done` while it is idle, and which a restart resumes. */
  member: z.boolean().optional(),
  state: z.enum(['queued', 'running', 'done', 'failed', 'stopped']),
  startedAt: z.number(),
  endedAt: z.number().optional(),
  /** What it is doing now, or how it ended. */
  activity: z.string().optional(),
  worktree: worktreeStatusSchema.optional(),
});
export type Work = z.infer<typeof workSchema>;
