import { appendFileSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readSession } from '../../src/index/read-session.ts';
import { PassageStore } from '../../src/index/search/passage-store.ts';
import { storedSessions } from '../../src/index/sessions.ts';
import { claudeChat, claudeRecord, createStores, jsonl } from './stores.ts';

const [parent, fork] = ['01a2ab67-9f9c-7be2-8030-5943d8a4f1c2', '02b2ab67-9f9c-7be2-8030-5943d8a4f1c2'];
const meta = (id, more = {}) => ({ type: 'session_meta', payload: { id, cwd: '/projects/shop', ...more } });
const event = (type, more) => ({ type: 'event_msg', payload: { type, ...more } });
const typed = (message, ordinal = 0) => ({ ordinal, ...event('user_message', { message }) });
const rollout = ({ home, write }, name, records) =>
  write(join(home, `.codex/sessions/2025/01/01/rollout-t-${name}.jsonl`), jsonl(records));
const stored = ({ db }, id) => [...new PassageStore(db).items(storedSessions(db, { id })[0].key)];
const read = (stores, agent, id) => readSession(stores.db, { agent, id }, { first: 99 }, stores);
const texts = (items) => items.map((item) => item.text);

test('a grown file is read from where it was left, and each turn appears once with its own date', () => {
  const stores = createStores();
  const [first, second] = claudeChat(['apples', 'pears']);
  const file = stores.writeClaude('a', [first, '{damaged', second]);
  expect(stores.refresh().problems).toHaveLength(1);
  const later = '2026-06-01T10:00:00Z';
  appendFileSync(file, jsonl([claudeRecord('user', 'r2', 'r1', 'plums', { timestamp: later })]));
  const bytes = readFileSync(file);

  // A whole read would meet the damaged line again.
  expect(stores.refresh()).toEqual({ sessions: 1, updated: 1, problems: [] });
  const dates = [first.timestamp, second.timestamp, later].map(Date.parse);
  expect(stored(stores, 'a').map((item) => item.at)).toEqual(dates);
  expect(read(stores, 'claude', 'a').items).toEqual(stored(stores, 'a'));
  expect(stores.search('plums')).toMatchObject([{ title: 'apples', updatedAt: dates[2] }]);
  expect(readFileSync(file)).toEqual(bytes);
});

test('every sample that grows a line at a time ends up as it would if read whole', () => {
  const [whole, grown] = [createStores(), createStores()];
  const samples = whole.copyHistories().filter(({ agent }) => agent === 'claude' || agent === 'codex');
  whole.refresh();
  const said = (stores, id) =>
    stored(stores, id).flatMap((item) =>
      [item.text, ...(item.calls ?? []).map((call) => call.title)].filter(Boolean),
    );
  const files = readdirSync(whole.home, { recursive: true }).map(String);
  for (const { id } of samples) {
    const name = files.find((file) => file.endsWith(`${id}.jsonl`));
    const copy = grown.write(join(grown.home, name), '');
    for (const line of readFileSync(join(whole.home, name), 'utf8').split('\n')) {
      appendFileSync(copy, `${line}\n`);
      grown.refresh();
    }
    expect(said(grown, id)).toEqual(said(whole, id));
  }
  expect(samples).toHaveLength(6);
});

test('a rewind takes the abandoned turns out of the index', () => {
  const stores = createStores();
  const file = stores.writeClaude('a', claudeChat(['apples', 'yes', 'pears', 'no']));
  stores.refresh();
  appendFileSync(file, jsonl([claudeRecord('user', 'x', 'r1', 'plums')]));
  stores.refresh();
  expect(texts(stored(stores, 'a'))).toEqual(['apples', 'yes', 'plums']);
});

test('a file that was both edited and extended is read again', () => {
  const stores = createStores();
  const file = stores.writeClaude('a', claudeChat(['pears']));
  stores.refresh();
  writeFileSync(file, jsonl(claudeChat(['plums', 'more'])));
  stores.refresh();
  expect(texts(stored(stores, 'a'))).toEqual(['plums', 'more']);
});

test('an old Codex file gives its new turns, and loses those that are rolled back', () => {
  const stores = createStores();
  const file = rollout(stores, parent, [meta(parent), '{damaged', typed('apples')]);
  stores.refresh();
  appendFileSync(file, jsonl([typed('pears')]));
  expect([stores.refresh().problems, stores.ids('pears')]).toEqual([[], [parent]]);
  appendFileSync(file, jsonl([event('thread_rolled_back', { num_turns: 1 })]));
  stores.refresh();
  expect(texts(stored(stores, parent))).toEqual(['apples']);
});

const base = { history_base: { thread_id: parent, end_ordinal_exclusive: 2 } };

test('a Codex fork reads with the turns it borrows, which a search finds in the parent alone', () => {
  const stores = createStores();
  rollout(stores, parent, [meta(parent), typed('apples', 1), typed('pears', 2)]);
  rollout(stores, fork, [meta(fork, base), typed('plums', 3)]);
  stores.refresh();
  expect(texts(read(stores, 'codex', fork).items)).toEqual(['apples', 'plums']);
  expect([stores.ids('apples'), stores.ids('plums')]).toEqual([[parent], [fork]]);
});

test('a Codex thread that goes on in a second file is one session', () => {
  const stores = createStores();
  rollout(stores, `${parent}_${fork}`, [meta(parent, base), typed('plums', 3)]);
  rollout(stores, parent, [meta(parent), typed('apples', 1), typed('pears', 2)]);
  expect(stores.refresh().sessions).toBe(1);
  expect(texts(stored(stores, parent))).toEqual(['apples', 'plums']);
});
