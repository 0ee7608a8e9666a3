import type { Database } from 'better-sqlite3';
import { locatePaths, type Paths } from '../../config/paths.ts';
import { openIndex } from '../../index/schema.ts';
import { type StoredSession, storedSessions } from '../../index/sessions.ts';
import type { IndexProgress, IndexReport } from '../../protocol/history.ts';
import { resolveSession } from '../../index/session-ref.ts';
import { oneLine } from '../../system/text.ts';
import { explainStorageError } from '../../store/database.ts';
import { showStatus } from '../stderr.ts';

const BAR_WIDTH = 24;

export interface LocalIndex {
  db: Database;
  paths: Paths;
}

/** Opens the index on the main thread: a command reads no keys, so it need not pay for a worker. */
export async function withIndex<Result>(work: (index: LocalIndex) => Promise<Result>): Promise<Result> {
  const paths = locatePaths(process.env);
  const db = openIndex(paths.indexDb);
  try {
    return await work({ db, paths });
  } catch (error) {
    throw explainStorageError(error, paths.indexDb);
  } finally {
    db.close();
  }
}

/** Shows its progress and its problems on stderr. */
export async function refreshWithProgress({ db, paths }: LocalIndex): Promise<IndexReport> {
  const { refreshIndex } = await import('../../index/refresh.ts');
  const { loadReaders } = await import('../../index/sources/readers.ts');
  const readers = await loadReaders({ paths, env: process.env });
  const report = refreshIndex(db, {
    readers,
    paths,
    env: process.env,
    cwd: process.cwd(),
    onProgress: showProgress,
  });
  for (const { source, reason } of report.problems) showWarning(source, reason);
  return report;
}

export function showWarning(source: string, reason: string): void {
  process.stderr.write(`${oneLine(`${source}: ${reason}`, 500)}\n`);
}

export function namedSession(index: LocalIndex, name: string): Promise<StoredSession> {
  return resolveSession(
    { lookUp: async (ref) => storedSessions(index.db, ref), refresh: () => refreshWithProgress(index) },
    name,
  );
}

function showProgress({ done, total }: IndexProgress): void {
  if (total === 0) return;
  const bar = '█'.repeat(Math.floor((BAR_WIDTH * done) / total)).padEnd(BAR_WIDTH, '░');
  showStatus(done < total ? `Indexing ${bar} ${done} of ${total}` : '');
}
