import type { TakeoverRequest } from './history.ts';
import type { Message } from './inbox.ts';
import type { Item } from './transcript.ts';

export type Where = NonNullable<TakeoverRequest['where']>;

export interface ChildRef {
  handle: string;
  sessionId: string;
  /** Absent if it is a baton. */
  agent?: string;
  vendorSession?: string;
  workspace: string;
}

/** What came of the user's time in a child's own interface. */
export interface Visited {
  /** For the user. */
  line: string;
  /** For the model. Absent if no turn was added. */
  added?: string;
}

/** Opens the session for the user, and settles when they have left it. Its last writer must have ended. */
export type OpenForUser = (opened: (place: string) => void, signal: AbortSignal) => Promise<Visited>;

/** The stored sessions of a parent's children, apart from the processes that work in them. */
export interface ChildSessions {
  /** The end of its transcript, and the messages that may or may not have reached its agent. */
  read(sessionId: string): { items: Item[]; unconfirmed: Message[] };
  /** Rejects with a `UserError` if it cannot be taken over, so that it is not disturbed for nothing. */
  prepareTakeover(child: ChildRef, where: Where): Promise<OpenForUser>;
  /** After a restart, waits for the end of a takeover that began at `since`. */
  awaitReturn(child: ChildRef, since: number, signal: AbortSignal): Promise<Visited>;
}
