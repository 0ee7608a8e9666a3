import type { Command } from './command.ts';
import type { AgentEvent } from './event.ts';
import type { Launch, LaunchEnding } from './history.ts';
import type { SessionTarget } from './target.ts';

/** Anything that converses. The TUI, `baton run` and a parent talking to its child are all its clients. */
export interface Agent {
  /** Never throws: whatever goes wrong comes back as an event. */
  send(command: Command): void;
  /** Ends the agent and every process that it started. */
  close(): Promise<void>;
}

export type EventSink = (event: AgentEvent) => void;

/** The terminal of whichever client asked, as the session sees it. */
export interface UserTerminal {
  isAttached(): boolean;
  /** Asks the client to run a program there, and resolves when that has ended. Aborting ends the program. */
  run(launch: Launch, signal?: AbortSignal): Promise<LaunchEnding>;
}

/** A session's clients, as the session sees them. */
export interface Clients {
  /** Whether someone would see what it says or asks. */
  isAttended(): boolean;
  /** Calls back whenever a client has gone. Returns how to stop. */
  onLeave(listener: () => void): () => void;
  /** Whether the client that asked for another session can go there by itself. */
  canRedirect(): boolean;
  /** Whether this session is needed where it is: it has work, or other clients. */
  mustStay(): boolean;
  redirect(target: SessionTarget): void;
}

/** The terminal that the interface draws on. */
export interface Terminal {
  /** Stops drawing and reading keys until `use` settles. */
  suspend<Result>(use: () => Promise<Result>): Promise<Result>;
}
