import { expect, test } from 'vitest';
import { Scope } from '../../src/index/search/scope.ts';
import { Searcher } from '../../src/index/search/searcher.ts';
import { passageId } from '../../src/index/schema.ts';
import { claudeChat, createStores } from './stores.ts';

const day = (n) => new Date(Date.UTC(2025, 0, 1 + n)).toISOString();

/** Two old sessions among 300 later ones, and a searcher for which all their words are common. */
function crowded(latest = 120) {
  const { db, paths, writeClaude, refresh } = createStores();
  const write = (n) =>
    writeClaude(
      `s${n}`,
      claudeChat([`build error ${n % 2 ? 'east' : 'west'} ${n < 30 ? 'legacy' : ''}`], {
        timestamp: day(n),
      }),
    );
  const edit = [{ type: 'tool_use', id: 'c', name: 'Edit', input: { file_path: '/attic/tax.ts' } }];
  const texts = ['legacydb', 'error build east west', 'hay '.repeat(6000), 'narwhal', 'go', edit];
  // In two refreshes, so that keys do not follow time.
  for (let n = 0; n < 300; n += 2) write(n);
  writeClaude('old', claudeChat(texts, { cwd: '/attic', timestamp: '2020-03-05T12:00:00Z' }));
  writeClaude('keen', claudeChat(['build '.repeat(16)], { timestamp: day(-1) }));
  refresh();
  for (let n = 1; n < 300; n += 2) write(n);
  refresh();
  const searcher = new Searcher(db, paths, { commonRows: 10, latest, scoredRows: 5, sessions: 100 });
  const ids = (text, more = {}) => searcher.search({ text, limit: 5, ...more }).map((hit) => hit.id);
  return { db, ids };
}

test('common words alone are looked up in the latest sessions', () => {
  const { ids } = crowded();
  expect(crowded(1000).ids('build')[0]).toBe('keen');
  for (const text of ['build', 'bu', 'buil', 'build error', '"build error"'])
    expect(ids(text, { asYouType: true }), text).toEqual(['s299', 's298', 's297', 's296', 's295']);
});

test('anything that singles out an old session finds it', () => {
  const { db, ids } = crowded();
  db.exec(`UPDATE sessions SET agent = 'codex' WHERE id = 'old'`);
  for (const text of ['narwhal', 'build narwhal', 'narwhal bu', 'narwhal buil', '"error build"', 'east west'])
    expect(ids(text, { asYouType: true }), text).toEqual(['old']);
  for (const filter of [{ agent: 'codex' }, { workspace: '/attic' }, { file: '/attic/tax.ts' }])
    expect(ids('build', filter)).toEqual(['old']);
  for (const text of ['build in March 2020', 'why did the narwhal build fail?'])
    expect(ids(text)[0], text).toBe('old');
});

test('a common word that is still being typed finds its longer forms when it must', () => {
  const { ids } = crowded();
  expect(ids('narwhal legacy', { asYouType: true })).toEqual(['old']);
  expect(ids('legacy', { asYouType: true, workspace: '/attic' })).toEqual(['old']);
});

test('older sessions are searched when the latest give too few', () => {
  const { ids } = crowded();
  expect(ids('legacy')).toEqual(['s29', 's28', 's27', 's26', 's25']);
  expect(ids('legacy mispelt')).toEqual(ids('legacy'));
  expect(ids('build', { limit: 1000 })).toHaveLength(302);
  expect(ids('build', { limit: 1000, since: Date.parse(day(100)) })).toHaveLength(200);
});

test('a scope reads through short gaps, and keeps only its own rows', () => {
  const scope = new Scope([9000, 3, 10, 3]);
  expect(scope.ranges).toEqual([
    [passageId(3, 0), passageId(11, 0) - 1],
    [passageId(9000, 0), passageId(9001, 0) - 1],
  ]);
  expect(scope.select([3, 4, 10, 9001].map((key) => passageId(key, 1)))).toEqual([
    passageId(3, 1),
    passageId(10, 1),
  ]);
});
