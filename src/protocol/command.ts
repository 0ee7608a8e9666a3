import { z } from 'zod';
import { launchEndingSchema, takeoverRequestSchema } from './history.ts';
import { messageSchema } from './inbox.ts';
import { answerSchema } from './question.ts';
import { grantSchema, senderLimitSchema } from './rules.ts';

export const commandSchema = z.discriminatedUnion('type', [
  /** Answered by `snapshot`. Says whether the client can put `questions` to someone, and has a `terminal` to run a program in. */
  z.object({
    type: z.literal('hello'),
    version: z.number(),
    questions: z.boolean().optional(),
    terminal: z.boolean().optional(),
    /** The variables of the user's present login, such as SSH_AUTH_SOCK, for later commands. */
    env: z.record(z.string(), z.string()).optional(),
  }),
  /** To a host, which answers with `closed`. `stop` ends the session, and `hang-up` leaves that to `on_hangup`. */
  z.object({ type: z.literal('leave'), how: z.enum(['detach', 'stop', 'hang-up']) }),
  /** Answers `launch`. With `error`, the program could not be started. */
  z.object({
    type: z.literal('launch-ended'),
    id: z.string(),
    ...launchEndingSchema.shape,
    error: z.string().optional(),
  }),
  /**
   * Answered by `accepted` or `rejected`. A user's message also releases the held ones, ahead of itself. A session that
   * may do more than `limit` rejects it.
   */
  z.object({ type: z.literal('send'), message: messageSchema, limit: senderLimitSchema.optional() }),
  z.object({ type: z.literal('edit'), id: z.string(), text: z.string() }),
  z.object({ type: z.literal('drop'), id: z.string() }),
  z.object({ type: z.literal('move'), id: z.string(), by: z.literal([-1, 1]) }),
  /** Lets a message that waits for the end of the run go at the next step. */
  z.object({ type: z.literal('steer'), id: z.string() }),
  /** Sends the held messages. */
  z.object({ type: z.literal('release') }),
  z.object({ type: z.literal('interrupt') }),
  /** Lets the foreground commands and sub-agents go on in the background. */
  z.object({ type: z.literal('background') }),
  z.object({ type: z.literal('answer'), id: z.string(), answer: answerSchema }),
  /** Runs one of the slash commands that the `commands` event lists. */
  z.object({ type: z.literal('slash'), name: z.string(), argument: z.string() }),
  z.object({ type: z.literal('takeover'), request: takeoverRequestSchema }),
  /** From a parent whose mode or rules have changed. */
  z.object({ type: z.literal('grant'), grant: grantSchema }),
  /** From a lead, to the member that sent the `team-request`. */
  z.object({
    type: z.literal('team-response'),
    id: z.string(),
    result: z.object({
      status: z.enum(['ok', 'error']),
      title: z.string(),
      output: z.string(),
      metadata: z.record(z.string(), z.unknown()).optional(),
    }),
  }),
  z.object({ type: z.literal('stop-work'), id: z.string() }),
  /** Answered by `accepted` or `rejected`, under `messageId`. */
  z.object({
    type: z.literal('message-work'),
    id: z.string(),
    text: z.string(),
    messageId: z.string().optional(),
  }),
  /** Starts `work-view` events for one piece of work; without an id, ends them. A host gives its clients' `ids`. */
  z.object({ type: z.literal('watch-work'), id: z.string().optional(), ids: z.array(z.string()).optional() }),
]);

/** Any command may have a `requestId`, and is then answered by a `result` once it has been carried out. */
export const requestSchema = commandSchema.and(z.object({ requestId: z.string().optional() }));
export type Command = z.input<typeof commandSchema> & { requestId?: string };
export type CommandOf<Type extends Command['type']> = Extract<Command, { type: Type }>;
