import type { z } from 'zod';
import type { Image } from './transcript.ts';

/** `internal` changes only baton's own state, such as a checklist or a mailbox, and never needs approval. */
export type Effect = 'read' | 'write' | 'execute' | 'internal';

/** What one call would touch, for the approval policy to judge. */
export interface Access {
  effect: Effect;
  /** Absolute. */
  paths?: string[];
  command?: string;
  host?: string;
  /** The agent type or skill, for rules such as `Agent(explore)`. */
  subject?: string;
  /** Whether baton runs the command itself, and so can put it in its sandbox. */
  confinable?: boolean;
  /** Present if the command is to run outside the sandbox that it would have: the model's reason. */
  leavesSandbox?: string;
  /** What the user must see to approve it, where the title is too short for that. */
  detail?: string;
}

/** The sandbox around one command. */
export interface Confinement {
  /** The program and arguments that go before the command's own. */
  prefix: string[];
  env: Record<string, string>;
  /** Why the sandbox may have stopped it, for the model. */
  explain(output: string, failed: boolean): string | undefined;
  /** Call it once the command has ended or become a job. Resolves to what the sandbox undid, for the model. */
  release(alive: () => boolean): Promise<string | undefined>;
}

/** The conditions on which a call was approved. */
export interface CallConstraints {
  /** Variables to add to a command's environment. */
  env?: Record<string, string>;
  /** Present if the command must run in the sandbox. */
  confine?(): Promise<Confinement>;
  /** Whether a search must leave this file out. */
  hides?(path: string): boolean;
}

export interface ToolContext extends CallConstraints {
  callId: string;
  workspace: string;
  /** Aborted when the user interrupts. */
  signal: AbortSignal;
  /** Resolves if the user sends the call to the background. */
  backgrounded: Promise<void>;
  /** Shows the end of the output so far. */
  progress(tail: string): void;
}

export interface ToolResult {
  status: 'ok' | 'error';
  title: string;
  output: string;
  images?: Image[];
  diff?: string;
  metadata?: Record<string, unknown>;
  /** Inbox messages that the output makes redundant. They are settled in the transaction that stores it. */
  consumes?: string[];
}

/** A call whose arguments have been validated. */
export interface PreparedCall {
  title: string;
  access: Access;
  /** The diff that running it would make. Throws a `UserError` when the call is bound to fail. */
  preview(): Promise<string | undefined>;
  /** Never rejects: a failure is a result for the model to read. */
  run(context: ToolContext): Promise<ToolResult>;
}

/** Made by `defineTool`. */
export interface Tool {
  name: string;
  description: string;
  inputSchema: z.core.JSONSchema.BaseSchema;
  effect: Effect;
  /** Whether it may run beside its neighbours in a step. */
  parallel: boolean;
  /** A call `{name, arguments}` that names one of these is judged, run and stored as a call of that tool. */
  forwardsTo?: readonly Tool[];
  /** Throws a `UserError` that tells the model what is wrong with the arguments. */
  prepare(args: unknown, workspace: string): PreparedCall;
}
