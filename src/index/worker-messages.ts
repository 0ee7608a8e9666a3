import type { Paths } from '../config/paths.ts';
import type {
  HistoryQuery,
  IndexedSession,
  IndexReport,
  PartialRef,
  ReadRange,
  SessionHit,
  SessionPage,
  SessionRef,
} from '../protocol/history.ts';
import type { Item } from '../protocol/transcript.ts';

export interface WorkerSetup {
  paths: Paths;
  env: NodeJS.ProcessEnv;
  /** Shared memory, set to 1 to stop: a thread that is busy indexing reads no messages. */
  stop: Int32Array;
}

/** What a worker can be asked. */
export interface Methods {
  refresh(): IndexReport;
  search(query: HistoryQuery): SessionHit[];
  lookUp(ref: PartialRef): IndexedSession[];
  read(ref: SessionRef, range: ReadRange): SessionPage;
  preview(ref: SessionRef, text: string): Item[];
}
