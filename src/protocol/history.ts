import { z } from 'zod';
import type { Item, ItemOf } from './transcript.ts';

export const sessionRefSchema = z.object({ agent: z.string(), id: z.string() });
export type SessionRef = z.infer<typeof sessionRefSchema>;

/** A session as someone names it: the start of an id, perhaps with its agent. */
export interface PartialRef {
  agent?: string;
  id: string;
}

export const launchSchema = z.object({
  command: z.string(),
  args: z.array(z.string()),
  cwd: z.string(),
  /** Set on top of baton's own environment. */
  env: z.record(z.string(), z.string()).optional(),
  /** A file to give it as its standard input, in place of the terminal. */
  input: z.string().optional(),
});
export type Launch = z.infer<typeof launchSchema>;

export const launchEndingSchema = z.object({
  exitCode: z.number().optional(),
  signal: z.string().optional(),
});
export type LaunchEnding = z.infer<typeof launchEndingSchema>;

export const takeoverRequestSchema = sessionRefSchema.extend({
  /** Overrides the workspace that the index recorded. */
  workspace: z.string().optional(),
  /** `terminal` opens a new pane or window. The default is baton's own terminal. */
  where: z.enum(['in_app', 'terminal']).optional(),
  /** Continues the conversation in this agent, instead of resuming it in its own. */
  with: z.string().optional(),
  /** Goes on in a copy, and leaves the session as it is. */
  fork: z.boolean().optional(),
});
export type TakeoverRequest = z.infer<typeof takeoverRequestSchema>;

export interface IndexedSession extends SessionRef {
  workspace: string;
  title: string;
  updatedAt: number;
  /** False once its agent has deleted the transcript. */
  resumable: boolean;
}

export type FileAction = 'changed' | 'read';

/** What a session did to the file that was asked about: its last change, or else its last read. */
export interface FileMatch {
  path: string;
  action: FileAction;
  at: number;
  /** How many more files that match, as in a folder, the session changed or read. */
  others: number;
}

export interface SessionHit extends IndexedSession {
  snippet: string;
  /** The matching parts of the snippet, as `[start, end)` offsets. */
  highlights: [number, number][];
  /** Set when the session lacks some of the words searched for. */
  partial?: boolean;
  file?: FileMatch;
}

export interface HistoryQuery {
  /** Empty lists the latest sessions. */
  text: string;
  /** Treats the last word as unfinished. */
  asYouType?: boolean;
  agent?: string;
  workspace?: string;
  since?: number;
  /** Only sessions that changed or read this file, or one in this folder. It may be relative to `here`, or a bare name. */
  file?: string;
  /** The current workspace, whose sessions win near ties. */
  here?: string;
  limit: number;
}

export interface IndexProgress {
  done: number;
  total: number;
}

export interface IndexReport {
  sessions: number;
  updated: number;
  problems: { source: string; reason: string }[];
}

/** `{ offset, first }` is a page, and `{ first, last }` is both ends of a conversation of any size. */
export interface ReadRange {
  /** How many items to skip. */
  offset?: number;
  first?: number;
  last?: number;
  /** Also gives what the user said, and the summaries, between the two ends. */
  between?: boolean;
  /** A longer text loses its middle. The default is 200,000 characters. */
  textLimit?: number;
}

/** In bytes. A transcript is scanned for its active branch before it is read. */
export interface ReadProgress extends IndexProgress {
  stage: 'scanning' | 'reading';
}

export interface ReadWatch {
  signal?: AbortSignal;
  onProgress?(progress: ReadProgress): void;
}

/** Part of a conversation, with secrets masked. Each list stops short at about 8 million characters. */
export interface SessionPage {
  session: IndexedSession;
  /** The index, which outlives the transcript, has calls but not their results. */
  origin: 'source' | 'index';
  /** The file or database that holds the transcript, if it was read from there. */
  location?: string;
  /** The `first` items from `offset`. */
  items: Item[];
  /** What `ReadRange.between` asked for. */
  between?: Item[];
  /** The `last` items, without any that are in `items`. */
  latest: Item[];
  /** The last thing that the user said, wherever it stands. */
  lastRequest: ItemOf<'user'> | undefined;
  /** How many items the whole conversation has. */
  total: number;
  warnings: string[];
}

/** Every agent's past sessions. */
export interface History {
  refresh(onProgress?: (progress: IndexProgress) => void): Promise<IndexReport>;
  search(query: HistoryQuery): Promise<SessionHit[]>;
  /** The agents that have sessions. */
  agents(): Promise<string[]>;
  /** The sessions whose id starts with `ref.id`. */
  lookUp(ref: PartialRef): Promise<IndexedSession[]>;
  /** Takes a whole id, such as `resolveSession` gives. */
  read(ref: SessionRef, range: ReadRange, watch?: ReadWatch): Promise<SessionPage>;
  /** A few turns around the best match for `text`, or the last few. */
  preview(ref: SessionRef, text: string): Promise<Item[]>;
  close(): Promise<void>;
}
