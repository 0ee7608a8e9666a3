import type { Paths } from '../../config/paths.ts';
import type { PricedUse } from '../../model/prices.ts';
import type { Item } from '../../protocol/transcript.ts';

export interface ReaderContext {
  env: NodeJS.ProcessEnv;
  paths: Paths;
  /** Leaves out what a fork only borrows from another session, so that a search finds it once. */
  ownTurnsOnly?: boolean;
  /** Where a reader with a `homeMarker` is to look. */
  workspaces?: string[];
  /** Told how far a pass over a JSONL file has got, in bytes. It may throw, to stop the read. */
  onBytes?(done: number, total: number): void;
  /** Names something that was skipped, while the rest is still read. */
  warn(source: string, reason: string): void;
}

/** Turns one agent's store into transcripts. Readers are synchronous, so keep them off the interface's thread. */
export interface Reader {
  /** Raise it when the reader improves: the sessions that it has indexed are then read again, if they still exist. */
  revision?: number;
  /** For an agent that keeps its history in each workspace: what it leaves in the home folder once it has run. */
  homeMarker?: string;
  /** Cheap: it reads no conversation. An agent that was never used has no sources. */
  list(context: ReaderContext): Source[];
}

/** One stored session: a file, or some rows of a database. */
export interface Source {
  /** Stays the same when the session is moved or archived. Of several with one name, the newest counts. */
  name: string;
  /** Where a person would look for it. */
  location: string;
  modifiedAt: number;
  /** Changes whenever reading would give something else. */
  stamp: string;
  /**
   * Streams the active branch of the conversation to `add`, without the context that the agent injected, and every
   * request to `count`, abandoned branches too: they were paid for.
   */
  read(add: (item: Item) => void, count?: CountUsage): SessionFacts;
  /**
   * Streams only what follows the `cursor` that an earlier read gave. If the past has changed since, through a
   * rewrite, a branch or a rewind, it adds nothing and returns undefined, and the source is read whole instead.
   */
  resume?(cursor: string, add: (item: Item) => void, count?: CountUsage): SessionFacts | undefined;
  /**
   * Streams what `read` would, but from some way before the item at `position`, which counts from the end if it is
   * negative. `skip` is first told how many items are left out. False, with nothing done, if `cursor` is no help.
   */
  readEnd?(
    cursor: string,
    position: number,
    skip: (items: number) => void,
    add: (item: Item) => void,
  ): boolean;
}

export type CountUsage = (usage: RequestUsage) => void;

/** What one request to a model used. */
export interface RequestUsage extends PricedUse {
  /** The same for every copy of it, in any of the agent's sessions. The copy with the most output counts. */
  id: string;
  at: number;
  model: string | undefined;
  /** In US dollars. Left out, it is estimated from list prices; null says that they do not apply. */
  cost?: number | null;
  /** The `cost` given is not the agent's own figure. */
  estimated?: boolean;
  /** How many requests it sums, if the agent keeps only totals. */
  calls?: number;
  /** Who made it, if not the session's agent. */
  agent?: string;
}

export interface SessionFacts {
  /** What the agent's resume command takes. */
  id: string;
  /** Where the session started, if its format records that. */
  workspace: string | undefined;
  title: string | undefined;
  /** A sub-agent's session, which is never listed. */
  child?: boolean;
  /** When it was last used, where that keeps its order even if the clock is set back. */
  usedAt?: number;
  /** Where `resume` can go on from. */
  cursor?: string;
}
