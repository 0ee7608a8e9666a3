// How often the right session comes first, beside plain BM25. Usage: npm run bench:ranking [-- FILE]

import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import Sqlite, { type Database } from 'better-sqlite3';
import { z } from 'zod';
import { openIndex } from '../src/index/schema.ts';
import { PassageStore } from '../src/index/search/passage-store.ts';
import { Searcher } from '../src/index/search/searcher.ts';
import { locatePaths } from '../src/config/paths.ts';

const sessionSchema = z.object({ id: z.string(), at: z.coerce.date(), turns: z.array(z.string()) });
const questionSchema = z.object({ text: z.string(), sessions: z.array(z.string()) });
const fileSchema = z.object({
  histories: z.array(z.object({ sessions: z.array(sessionSchema), questions: z.array(questionSchema) })),
});

type Session = z.infer<typeof sessionSchema>;
type FindFirst = (question: string) => string | undefined;

function baton(db: Database, sessions: Session[]): FindFirst {
  const store = new PassageStore(db);
  const add = db.prepare(
    "INSERT INTO sessions (key, agent, source, id, updated_at, listed) VALUES (?, 'baton', ?, ?, ?, 1)",
  );
  for (const [key, { id, at, turns }] of sessions.entries()) {
    add.run(key, id, id, at.getTime());
    const sink = store.replace(key);
    for (const [n, text] of turns.entries())
      sink.add({ type: 'user', id: String(n), at: at.getTime(), text });
    sink.end();
  }
  db.transaction(() => store.flush())();
  const searcher = new Searcher(db, locatePaths({}));
  return (text) => searcher.search({ text, limit: 1 })[0]?.id;
}

/** BM25 over stemmed words: a session's best message plus the session as a whole. */
function plainBm25(sessions: Session[]): FindFirst {
  const db = new Sqlite(':memory:');
  const tables = { messages: (turns: string[]) => turns, wholes: (turns: string[]) => [turns.join('\n')] };
  const scorers = Object.entries(tables).map(([table, rowsOf]) => {
    db.exec(`CREATE VIRTUAL TABLE ${table} USING fts5 (id UNINDEXED, text, tokenize = 'porter unicode61')`);
    const add = db.prepare(`INSERT INTO ${table} VALUES (?, ?)`);
    for (const { id, turns } of sessions) for (const text of rowsOf(turns)) add.run(id, text);
    return db
      .prepare<[string], [string, number]>(`SELECT id, -rank FROM ${table}(?) ORDER BY rank DESC`)
      .raw();
  });
  return (question) => {
    const match = (question.match(/[\p{L}\p{N}]+/gu) ?? ['']).map((word) => `"${word}"`).join(' OR ');
    const sums = new Map<string, number>();
    // Rows come worst first, so the map is left with each session's best.
    for (const scorer of scorers)
      for (const [id, score] of new Map(scorer.all(match))) sums.set(id, (sums.get(id) ?? 0) + score);
    return [...sums].toSorted((a, b) => b[1] - a[1])[0]?.[0];
  };
}

const file = process.argv[2] ?? new URL('ranking/questions.json', import.meta.url);
const { histories } = fileSchema.parse(JSON.parse(readFileSync(file, 'utf8')));
const folder = mkdtempSync(join(tmpdir(), 'baton-bench-'));
const right = new Map<string, number>();
try {
  for (const [n, { sessions, questions }] of histories.entries()) {
    const db = openIndex(join(folder, `${n}.db`));
    for (const [name, findFirst] of Object.entries({
      baton: baton(db, sessions),
      'plain BM25': plainBm25(sessions),
    })) {
      const answered = questions.filter((question) =>
        question.sessions.includes(findFirst(question.text) ?? ''),
      );
      right.set(name, (right.get(name) ?? 0) + answered.length);
    }
    db.close();
  }
} finally {
  rmSync(folder, { recursive: true, force: true });
}
const total = histories.flatMap((history) => history.questions).length;
for (const [name, count] of right)
  console.log(`${name}: ${count} of ${total} (${((100 * count) / total).toFixed(1)}%)`);
