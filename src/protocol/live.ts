import { z } from 'zod';
import type { EventSink } from './agent.ts';
import type { Command, CommandOf } from './command.ts';
import type { SessionTarget } from './target.ts';

/** The most urgent first. */
export const liveStateSchema = z.enum(['needs-you', 'working', 'parked', 'limited', 'idle', 'ended']);
export type LiveState = z.infer<typeof liveStateSchema>;

/** A session as `baton ps` and the dashboard list it. */
export const liveSessionSchema = z.object({
  id: z.string(),
  title: z.string(),
  agent: z.string(),
  workspace: z.string(),
  state: liveStateSchema,
  /** What it is doing, or waits for. */
  activity: z.string(),
  updatedAt: z.number(),
  /** The name of the git worktree that it works in. */
  worktree: z.string().optional(),
  /** Absent on this machine. */
  machine: z.string().optional(),
});
export type LiveSession = z.infer<typeof liveSessionSchema>;

/** The sessions in other processes, as the interface reaches them. */
export interface Sessions {
  /**
   * Calls back with the live sessions now, and whenever they change. `problems` has a sentence for each machine that
   * cannot be reached. Returns how to stop.
   */
  watch(onChange: (sessions: LiveSession[], problems?: string[]) => void): () => void;
  /** The names of the other machines in the settings. */
  machines(): Promise<string[]>;
  /** The sessions in this folder whose hosts died at work. Each is returned only once. */
  cutOff(workspace: string): Promise<LiveSession[]>;
  /** Joins a session, starting its host if the target allows. `emit` gets a `snapshot` first. */
  link(target: SessionTarget, emit: EventSink, options?: LinkOptions): SessionLink;
}

export interface LinkOptions {
  /** Whether someone is there to answer questions. */
  questions?: boolean;
  /** Whether it can run a takeover. */
  terminal?: boolean;
}

export type LeaveKind = CommandOf<'leave'>['how'];

/** A client's connection to a session in a host. If the link gives up, the client gets `closed`, and may still send. */
export interface SessionLink {
  send(command: Command): void;
  /** Detaches from this session, which goes on if it has work, and joins another. */
  goTo(target: SessionTarget): void;
  /** Waits until its messages are on disk, and then leaves. `stop` ends the session for every client. */
  leave(how: LeaveKind): Promise<Departure>;
}

export interface Departure {
  /** Whether the session goes on. */
  running: boolean;
  /** What the host wrote as it ended, such as the processes that it left running. */
  notes: string;
  /** The texts of messages that no host took. */
  unsent: string[];
}
