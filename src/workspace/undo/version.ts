import { constants } from 'node:fs';

/** An absolute path with one character for each byte, since a file's name need not be valid UTF-8. */
export type BytePath = string;

export const toBytePath = (path: string): BytePath => Buffer.from(path).toString('latin1');
export const onDisk = (path: BytePath): Buffer => Buffer.from(path, 'latin1');

/** What was at a path. Where there was nothing, there is no version. */
export interface Version {
  /** Type and permissions. */
  mode: number;
  /** Of a file's bytes or a link's target. */
  hash?: string;
  /** Stands for content that was too large or unreadable, so that a change to it still shows. */
  unsaved?: string;
}

export interface PathChange {
  path: BytePath;
  before?: Version;
  after?: Version;
  /** Why reverting it might lose more than the agent's work. */
  doubt?: string;
  /** baton itself made the whole change. Any other was only seen to happen, and may be anyone's. */
  written?: boolean;
}

const CHANGED_MEANWHILE = 'also changed by someone else';

export function isSame(one: Version | undefined, other: Version | undefined): boolean {
  return one?.mode === other?.mode && one?.hash === other?.hash && one?.unsaved === other?.unsaved;
}

const typeOf = (version: Version | undefined): number => (version?.mode ?? 0) & constants.S_IFMT;
export const isFolder = (version: Version | undefined): boolean => typeOf(version) === constants.S_IFDIR;
export const isLink = (version: Version | undefined): boolean => typeOf(version) === constants.S_IFLNK;

/** The net effect of one list of changes and then another, with each folder before what it holds. */
export function combine(earlier: readonly PathChange[], later: readonly PathChange[]): PathChange[] {
  const byPath = new Map(earlier.map((change) => [change.path, change]));
  for (const change of later) {
    const first = byPath.get(change.path);
    const doubt =
      first && !isSame(first.after, change.before) ? CHANGED_MEANWHILE : (first?.doubt ?? change.doubt);
    const written = change.written && (first ?? change).written;
    byPath.set(change.path, { ...change, before: (first ?? change).before, doubt, written });
  }
  const changed = [...byPath.values()].filter(({ before, after }) => !isSame(before, after));
  return changed.sort((one, other) => (one.path < other.path ? -1 : 1));
}
