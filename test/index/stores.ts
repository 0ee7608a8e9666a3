import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { locatePaths } from '../../src/config/paths.ts';
import { refreshIndex } from '../../src/index/refresh.ts';
import { loadReaders } from '../../src/index/sources/readers.ts';
import { openIndex } from '../../src/index/schema.ts';
import { Searcher } from '../../src/index/search/searcher.ts';
import { createSandbox } from '../support/sandbox.ts';

export const readers = await loadReaders();

export const jsonl = (records) =>
  records.map((record) => `${typeof record === 'string' ? record : JSON.stringify(record)}\n`).join('');

export const claudeRecord = (type, uuid, parentUuid, content, more = {}) => ({
  type,
  uuid,
  parentUuid,
  cwd: '/projects/shop',
  timestamp: '2026-03-01T10:00:00Z',
  message: { role: type, content },
  ...more,
});

/** The user and the assistant, taking turns. */
export const claudeChat = (texts, more = {}) =>
  texts.map((text, n) =>
    claudeRecord(n % 2 ? 'assistant' : 'user', `r${n}`, n ? `r${n - 1}` : null, text, more),
  );

/** A home to put other agents' files in, and an index of it. */
export function createStores() {
  const sandbox = createSandbox();
  const { env, home } = sandbox;
  const paths = locatePaths(env);
  const db = openIndex(paths.indexDb);
  onTestFinished(() => void db.close());
  const searcher = new Searcher(db, paths);
  const search = (text, more = {}) => searcher.search({ text, limit: 50, ...more });

  return {
    ...sandbox,
    paths,
    db,
    searcher,
    search,
    ids: (text, more = {}) => search(text, more).map((hit) => hit.id),
    readers,
    refresh: (more = {}) => refreshIndex(db, { readers, paths, env, ...more }),
    writeClaude: (id, records) =>
      sandbox.write(join(home, '.claude/projects/shop', `${id}.jsonl`), jsonl(records)),

    /** What a reader makes of each session, with a `type: text` line for each item. */
    readAll(reader, more = {}) {
      const warnings = [];
      return reader
        .list({ env, paths, warn: (_, reason) => warnings.push(reason), ...more })
        .map((source) => {
          const items = [];
          const usage = [];
          const facts = source.read(
            (item) => items.push(item),
            (used) => usage.push(used),
          );
          const lines = items.map((item) => `${item.type}: ${item.text ?? item.title}`);
          return { ...facts, items, lines, usage, warnings };
        });
    },
  };
}
