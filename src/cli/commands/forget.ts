import { forgetSessions, scrubIndex } from '../../index/forget.ts';
import type { IndexedSession } from '../../protocol/history.ts';
import { formatSessionRef } from '../../index/session-ref.ts';
import { oneLine } from '../../system/text.ts';
import { EXIT } from '../options.ts';
import { namedSession, showWarning, withIndex } from './local-index.ts';

export function forget(names: string[]): Promise<number> {
  return withIndex(async (index) => {
    // Every name is resolved first, so that a mistake in one forgets none.
    const sessions: IndexedSession[] = [];
    for (const name of names) sessions.push(await namedSession(index, name));
    forgetSessions(index.db, sessions);
    for (const session of sessions) process.stdout.write(describeForgotten(session));
    if (!scrubIndex(index.db)) {
      showWarning(`${index.paths.indexDb}-wal`, 'may hold some of the text until every other baton has quit');
    }
    return EXIT.done;
  });
}

function describeForgotten(session: IndexedSession): string {
  const forgot = `Forgot ${oneLine(formatSessionRef(session), 200)}\n  ${oneLine(session.title, 76)}\n`;
  if (!session.resumable) return forgot;
  return session.agent === 'baton'
    ? `${forgot}  It is out of the index, but baton --resume with its id still opens it.\n`
    : `${forgot}  It is out of the index. The agent’s own transcript is untouched.\n`;
}
