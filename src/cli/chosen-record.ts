import { z } from 'zod';
import type { ChildSpec } from '../protocol/child.ts';
import { bareId } from '../protocol/session-id.ts';
import { UsageError } from '../system/errors.ts';
import { folderIsGone } from '../features/navigation/lost-folder.ts';
import type { SessionHeader, SessionRecord } from '../store/session-record.ts';
import { FOLDER_SLOT, type Store } from '../store/store.ts';
import { folderIdentity, isFolderGone } from '../system/folder.ts';
import type { SessionFlags } from './options.ts';

/** How many recent sessions `--continue --agent` looks through. */
const CONTINUE_REACH = 1000;

export function childRecord(store: Store, spec: ChildSpec): SessionRecord {
  const { sessionId: id, parentId, workspace, agent = 'baton' } = spec;
  if (!store.has(id)) return store.create({ id, parentId, workspace, agent });
  const record = store.open(id);
  return isFolderGone(record.header.workspace) && !isFolderGone(workspace) ? move(record, workspace) : record;
}

/** The earlier session that the flags ask for, if they ask for one. */
export function earlierRecord(
  store: Store,
  flags: SessionFlags,
  workspace: string,
  attended: boolean,
): SessionRecord | undefined {
  const header = earlierHeader(store, flags, workspace);
  if (header) {
    const record = flags.fork ? store.fork(header.id) : store.open(header.id);
    if (attended || !isFolderGone(header.workspace)) return record;
    const isRenamed = renamedTo(store, workspace).some(({ id }) => id === header.id);
    return isRenamed || flags.fork ? move(record, workspace) : record;
  }
  if (flags.fork)
    throw new UsageError('--fork needs a session to copy. Add --continue, or --resume with an id.');
  return undefined;
}

/** Records the identity of the session's folder. Throws if the folder is gone and no user can be asked for another. */
export function checkFolder(record: SessionRecord, attended: boolean): void {
  const { id, workspace } = record.header;
  if (!attended && isFolderGone(workspace)) {
    throw new UsageError(
      `${folderIsGone(workspace)} Run \`baton --resume ${id.slice(0, 8)}\` to choose another, or add --fork to go on in a copy in this one.`,
    );
  }
  const slot = record.slot(FOLDER_SLOT, z.string());
  const identity = folderIdentity(workspace);
  try {
    if (identity && slot.get() !== identity) slot.set(identity);
  } catch {
    // A session can still be read on a full disk.
  }
}

/** The sessions that were held in this folder when it had another name. */
function renamedTo(store: Store, folder: string): SessionHeader[] {
  const identity = folderIdentity(folder);
  return identity ? store.inFolder(identity).filter(({ workspace }) => isFolderGone(workspace)) : [];
}

function move(record: SessionRecord, workspace: string): SessionRecord {
  try {
    return record.movedTo(workspace);
  } finally {
    record.close();
  }
}

export function earlierHeader(
  store: Store,
  flags: SessionFlags,
  workspace: string,
): SessionHeader | undefined {
  const agent = flags.agent?.trim().toLowerCase();
  const fits = (header: SessionHeader): boolean =>
    !agent || header.agent === agent || store.homeAgent(header) === agent;
  if (typeof flags.resume === 'string') {
    const header = store.header(bareId(flags.resume));
    if (fits(header)) return header;
    throw new UsageError(
      `That session is with ${header.agent}. Leave out --agent, then use /handoff to move it.`,
    );
  }
  if (!flags.continue) return undefined;
  const worktree = typeof flags.worktree === 'string' ? flags.worktree : undefined;
  const latest =
    store.recent(workspace, agent ? CONTINUE_REACH : 1, worktree).find(fits) ??
    (worktree ? undefined : renamedTo(store, workspace).find(fits));
  if (latest) return latest;
  const kind = agent ? `session with ${agent}` : 'session';
  throw new UsageError(
    `There is no ${kind} to continue in ${worktree ? `worktree ${worktree}` : workspace}. Leave out --continue.`,
  );
}
