import type { ChildSpec } from '../protocol/child.ts';
import { UsageError } from '../protocol/errors.ts';
import type { SessionHeader, SessionRecord } from '../store/session-record.ts';
import type { Store } from '../store/store.ts';
import type { SessionFlags } from './options.ts';

const CONTINUE_REACH = 1000;

export function childRecord(store: Store, spec: ChildSpec): SessionRecord {
  const { sessionId: id, parentId, workspace, agent = 'baton' } = spec;
  return store.has(id) ? store.open(id) : store.create({ id, parentId, workspace, agent });
}

/** The earlier session that the flags ask for, if they ask for one. */
export function earlierRecord(
  store: Store,
  flags: SessionFlags,
  workspace: string,
): SessionRecord | undefined {
  const header = earlierHeader(store, flags, workspace);
  if (header) return flags.fork ? store.fork(header.id) : store.open(header.id);
  if (flags.fork)
    throw new UsageError('--fork needs a session to copy. Add --continue, or --resume with an id.');
  return undefined;
}

function earlierHeader(store: Store, flags: SessionFlags, workspace: string): SessionHeader | undefined {
  const agent = flags.agent?.trim().toLowerCase();
  const fits = (header: SessionHeader): boolean => !agent || header.agent === agent;
  if (typeof flags.resume === 'string') {
    const header = store.header(flags.resume.replace(/^baton:/, ''));
    if (fits(header)) return header;
    throw new UsageError(
      `That session is with ${header.agent}. Leave out --agent, then use /handoff to move it.`,
    );
  }
  if (!flags.continue) return undefined;
  const latest = store.recent(workspace, agent ? CONTINUE_REACH : 1).find(fits);
  if (latest) return latest;
  const kind = agent ? `session with ${agent}` : 'session';
  throw new UsageError(`There is no ${kind} to continue in ${workspace}. Leave out --continue.`);
}
