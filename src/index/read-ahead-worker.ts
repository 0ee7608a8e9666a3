import { workerData } from 'node:worker_threads';
import { StoredPaths, FileUses } from './files/file-store.ts';
import {
  type PreparedSession,
  type ReadAheadMessage,
  type ReadAheadSetup,
  type Summary,
  WAITING,
  WRITING,
} from './read-ahead.ts';
import { inPassages, preparePassage } from './search/passage-store.ts';
import { itemIndexer } from './session-writer.ts';
import type { ReaderContext, Source } from './sources/reader.ts';
import { listSources, loadReaders } from './sources/readers.ts';

/** In characters. The writer streams a longer session itself, so memory stays bounded. */
const MAX_SESSION = 1_000_000;
const MAX_WAITING = 2_000_000;
const MAX_FILE_BYTES = 16 * 1024 * 1024;
/** How many sessions this stays ahead. The writer would reach a nearer one before it was ready. */
const LEAD = 2;

const { jobs, port, shared, ...setup } = workerData as ReadAheadSetup;
const storedPaths = new StoredPaths(setup.paths);
let hasWarned = false;
const context: ReaderContext = {
  ...setup,
  warn: () => void (hasWarned = true),
  onBytes(_, total) {
    if (total > MAX_FILE_BYTES) throw new RangeError('too large to read ahead');
  },
};

/** Nothing if it is long or has a fault, which the writer then meets and reports. */
function prepare(source: Source): Omit<ReadAheadMessage, 'job'> | undefined {
  const summary: Summary = { updatedAt: 0, firstPrompt: null };
  const passages: PreparedSession['passages'] = [];
  const requests: PreparedSession['requests'] = [];
  const uses = new FileUses();
  let length = 0;
  const sink = inPassages((items) => {
    const passage = preparePassage(items);
    if ((length += passage.json.length) > MAX_SESSION) throw new RangeError('too long to read ahead');
    passages.push(passage);
  });
  hasWarned = false;
  try {
    const facts = source.read(itemIndexer(sink, summary, uses), (usage) => void requests.push(usage));
    sink.end();
    const files = storedPaths.of(uses.list(), facts.workspace);
    const session = { ...summary, facts, passages, requests, files, awaitsEdit: uses.awaitsEdit };
    return hasWarned ? undefined : { length, session };
  } catch {
    return undefined;
  }
}

async function readAhead(): Promise<void> {
  const readers = [...(await loadReaders(setup))].filter(([agent]) =>
    jobs.some((job) => job.agent === agent),
  );
  const sources = new Map(readers.map(([agent, reader]) => [agent, listSources(agent, reader, context)]));
  for (let job = 0; ; job++) {
    job = Math.max(job, Atomics.load(shared, WRITING) + LEAD);
    const wanted = jobs[job];
    if (!wanted) return port.close();
    const source = sources.get(wanted.agent)?.get(wanted.name);
    const prepared = source?.stamp === wanted.stamp && prepare(source);
    if (!prepared) continue;
    Atomics.add(shared, WAITING, prepared.length);
    port.postMessage({ job, ...prepared } satisfies ReadAheadMessage);
    for (let waiting; (waiting = Atomics.load(shared, WAITING)) > MAX_WAITING;)
      Atomics.wait(shared, WAITING, waiting);
  }
}

void readAhead();
