import { z } from 'zod';
import { allowanceSchema } from './allowance.ts';
import { todoSchema } from './checklist.ts';
import { launchSchema, sessionRefSchema } from './history.ts';
import { pendingMessageSchema } from './inbox.ts';
import { questionSchema } from './question.ts';
import { spendSchema, totalSchema } from './spending.ts';
import { sessionTargetSchema } from './target.ts';
import { teamSnapshotSchema } from './team.ts';
import { imageSchema, itemSchema, toolCallSchema } from './transcript.ts';
import { workSchema, worktreeStatusSchema } from './work.ts';

export const approvalModeSchema = z.enum(['plan', 'strict', 'prompt', 'edits', 'sandbox', 'auto']);
export type ApprovalMode = z.infer<typeof approvalModeSchema>;

const sessionInfoSchema = z.object({
  id: z.string(),
  title: z.string(),
  workspace: z.string(),
  agent: z.string(),
  /** Another vendor's own id for the conversation, once it has one. */
  vendorSession: z.string().optional(),
  /** Absent while no model is configured. */
  model: z.string().optional(),
  approval: approvalModeSchema,
  /** The git branch of the workspace, once it is known. */
  branch: z.string().optional(),
  /** What another vendor's agent can do during a turn, once it has started. baton itself can do both. */
  can: z.object({ steer: z.boolean(), background: z.boolean() }).optional(),
  /** Another vendor's agent has had a turn without connecting to baton's tools. */
  lacksTools: z.boolean().optional(),
  /** The account's limit that is nearest to being spent, if the agent or the model's server reports any. */
  allowance: allowanceSchema.optional(),
  /** Present if the session works in one of baton's worktrees. */
  worktree: worktreeStatusSchema.optional(),
});
export type SessionInfo = z.infer<typeof sessionInfoSchema>;

const statusSchema = z.object({
  state: z.enum(['idle', 'working', 'parked']),
  /** What is holding things up: `parked on 1 agent`, `compacting`, `retrying in 4s`. */
  detail: z.string().optional(),
  /** The wait that `detail` describes, for a client that counts down. The next attempt starts `at` that time. */
  retry: z
    .object({ reason: z.string(), attempt: z.number(), attempts: z.number().optional(), at: z.number() })
    .optional(),
  /** Present while the run is parked on a usage limit. It goes on by itself at that time. */
  limitedUntil: z.number().optional(),
});
export type Status = z.infer<typeof statusSchema>;

export const usageSchema = z.object({
  /** Totals for the session, without its sub-agents. */
  inputTokens: z.number(),
  outputTokens: z.number(),
  cachedTokens: z.number(),
  /** The size of the conversation as last sent, and the most that the model takes. */
  contextTokens: z.number(),
  contextWindow: z.number().optional(),
  /** With its sub-agents and team members: by agent and model, and in all. */
  spending: z.array(spendSchema).optional(),
  total: totalSchema.optional(),
});
export type Usage = z.infer<typeof usageSchema>;

export const slashInfoSchema = z.object({
  name: z.string(),
  summary: z.string(),
  /** How to show its argument in help: `<title>`, `[file]`. */
  argument: z.string().optional(),
});
export type SlashInfo = z.infer<typeof slashInfoSchema>;

const workViewSchema = z.object({
  /** The end of a sub-agent's transcript. */
  items: z.array(itemSchema),
  /** Its unfinished reply, or the end of a job's log. */
  text: z.string(),
});
export type WorkView = z.infer<typeof workViewSchema>;

const runEndingSchema = z.object({
  outcome: z.enum(['done', 'failed', 'interrupted']),
  error: z.string().optional(),
  /** The flag whose limit stopped a run that failed. */
  limit: z.enum(['max-cost', 'max-turns']).optional(),
});

export type BudgetStop = Required<Pick<z.infer<typeof runEndingSchema>, 'limit' | 'error'>>;

/** All that a client needs in order to show a session. `reduceView` keeps it up to date. */
const sessionViewSchema = z.object({
  /** Absent until a session has opened. */
  info: sessionInfoSchema.optional(),
  commands: z.array(slashInfoSchema),
  /** The recent part of the conversation, and a count of the rest. */
  items: z.array(itemSchema),
  earlier: z.number(),
  /** What has been streamed of the next assistant item. */
  reply: z.object({ text: z.string(), reasoning: z.string() }),
  /** The running calls, each with the end of its output. */
  calls: z.array(z.object({ call: toolCallSchema, tail: z.string() })),
  status: statusSchema,
  lastRun: runEndingSchema.optional(),
  usage: usageSchema.optional(),
  questions: z.array(questionSchema),
  inbox: z.array(pendingMessageSchema),
  todos: z.array(todoSchema),
  work: z.array(workSchema),
  team: teamSnapshotSchema.optional(),
});
export type SessionView = z.infer<typeof sessionViewSchema>;

export const eventSchema = z.discriminatedUnion('type', [
  /** Answers `hello`, and takes the place of every event before it. */
  z.object({ type: z.literal('snapshot'), version: z.number(), view: sessionViewSchema }),
  /** From a host: go to that session instead. This one goes on without you. */
  z.object({ type: z.literal('switch'), target: sessionTargetSchema }),
  /**
   * A host's last word to a client. After `left` the session goes on. After `idle`, `restart` and `busy`, another host
   * may be started for it. `isUsage` marks a failure that is the fault of the flags or the settings.
   */
  z.object({
    type: z.literal('closed'),
    reason: z.enum(['left', 'stopped', 'idle', 'restart', 'busy', 'failed']),
    error: z.string().optional(),
    isUsage: z.boolean().optional(),
  }),
  /** The command with that `requestId` has been carried out, or has failed. */
  z.object({ type: z.literal('result'), requestId: z.string(), error: z.string().optional() }),

  /** A session was opened. `items` is the recent part of it, and `earlier` counts the rest. */
  z.object({
    type: z.literal('session'),
    info: sessionInfoSchema,
    items: z.array(itemSchema),
    earlier: z.number(),
    /** Present when the session has just been copied from another. */
    forked: z.literal(true).optional(),
  }),
  z.object({ type: z.literal('session-info'), info: sessionInfoSchema }),
  z.object({ type: z.literal('commands'), commands: z.array(slashInfoSchema) }),

  /** The message is on disk. */
  z.object({ type: z.literal('accepted'), id: z.string() }),
  /** The message was not stored, so the sender still has the only copy. */
  z.object({ type: z.literal('rejected'), id: z.string(), reason: z.string() }),
  /**
   * The message has left the inbox for good: the model has it, unless it was `dropped`. Said again if it is sent
   * again. Only for clients that have said `hello`.
   */
  z.object({ type: z.literal('delivered'), id: z.string(), dropped: z.literal(true).optional() }),
  z.object({ type: z.literal('inbox'), messages: z.array(pendingMessageSchema) }),

  /** Part of the reply that the next assistant item completes. */
  z.object({ type: z.literal('delta'), channel: z.enum(['text', 'reasoning']), text: z.string() }),
  /** The deltas since the last item came from a failed attempt. */
  z.object({ type: z.literal('delta-reset') }),
  /** The call runs until the tool item with its id. */
  z.object({ type: z.literal('tool-start'), call: toolCallSchema }),
  z.object({ type: z.literal('tool-progress'), callId: z.string(), tail: z.string() }),
  /** The item is on disk. */
  z.object({ type: z.literal('item'), item: itemSchema }),

  z.object({ type: z.literal('status'), status: statusSchema }),
  /** `cause` says what is new: one reply of the session's own model, or something that a sub-agent used. */
  z.object({ type: z.literal('usage'), usage: usageSchema, cause: z.enum(['turn', 'sub-agent']).optional() }),
  /** An answer that ended a turn: never empty, never reasoning, never a repeat of the parked one. */
  z.object({ type: z.literal('reply'), text: z.string(), parked: z.boolean() }),
  z.object({
    type: z.literal('run-end'),
    ...runEndingSchema.shape,
  }),

  /** Another agent or profile goes on, at a usage limit or its reset. Without `to`, the run waits until `resetsAt`. */
  z.object({
    type: z.literal('failover'),
    reason: z.string(),
    from: z.string(),
    to: z.string().optional(),
    resetsAt: z.number().optional(),
  }),

  z.object({ type: z.literal('question'), question: questionSchema }),
  /** Answered or withdrawn. */
  z.object({ type: z.literal('question-closed'), id: z.string() }),

  /** To one client: a prompt to put back in its composer. */
  z.object({ type: z.literal('draft'), text: z.string(), images: z.array(imageSchema).optional() }),

  /** Changes to show in the pager, a unified diff for each file. */
  z.object({ type: z.literal('page'), title: z.string(), diffs: z.array(z.string()) }),

  z.object({ type: z.literal('checklist'), todos: z.array(todoSchema) }),
  z.object({ type: z.literal('work'), work: z.array(workSchema) }),
  z.object({ type: z.literal('work-view'), id: z.string(), view: workViewSchema }),
  /** Without `team`, it has been deleted. */
  z.object({ type: z.literal('team'), team: teamSnapshotSchema.optional() }),
  /** A member's call of a team tool, for its lead to run. Answered by `team-response`. */
  z.object({ type: z.literal('team-request'), id: z.string(), name: z.string(), args: z.unknown() }),

  /** The terminal is about to be given to this command. */
  z.object({ type: z.literal('takeover'), session: sessionRefSchema, launch: launchSchema }),
  /** To one client: run this in your terminal, and answer with `launch-ended`. */
  z.object({ type: z.literal('launch'), id: z.string(), launch: launchSchema }),
  /** End that program, and answer as usual. */
  z.object({ type: z.literal('launch-cancelled'), id: z.string() }),
]);
export type AgentEvent = z.infer<typeof eventSchema>;
export type EventOf<Type extends AgentEvent['type']> = Extract<AgentEvent, { type: Type }>;
