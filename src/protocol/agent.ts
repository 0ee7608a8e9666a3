import type { Command } from './command.ts';
import type { AgentEvent } from './event.ts';

/** Anything that converses. The TUI, `baton run` and a parent talking to its child are all its clients. */
export interface Agent {
  /** Never throws: whatever goes wrong comes back as an event. */
  send(command: Command): void;
  /** Ends the agent and every process that it started. */
  close(): Promise<void>;
}

export type EventSink = (event: AgentEvent) => void;

/** The interface's hold on the terminal. */
export interface Terminal {
  /** Stops drawing and reading keys until `use` settles. */
  suspend<Result>(use: () => Promise<Result>): Promise<Result>;
}
