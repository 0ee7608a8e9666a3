import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { piReader } from '../../../src/index/sources/pi.ts';
import { createStores, jsonl } from '../stores.ts';

const header = { type: 'session', id: 'one', cwd: '/shop' };
const said = (id, parentId, role, content) => ({ type: 'message', id, parentId, message: { role, content } });
const opening = [header, said('a', null, 'user', 'first'), said('b', 'a', 'assistant', 'reply')];

function createSession(text) {
  const stores = createStores();
  const path = stores.write(join(stores.home, '.pi/agent/sessions/shop/1_one.jsonl'), text);
  return { ...stores, path, session: () => stores.readAll(piReader)[0] };
}

test('follows the branch that was written to last, and takes its name from any', () => {
  const { session } = createSession(
    jsonl([
      ...opening,
      said('c', 'b', 'user', 'abandoned'),
      { type: 'session_info', id: 'd', parentId: 'c', name: 'Named' },
      { type: 'compaction', id: 'e', parentId: 'b', summary: 'so far' },
      said('f', 'e', 'user', '<skill name="pdf" location="/s">\nInjected\n</skill>\n\nfill it'),
    ]),
  );
  expect(session()).toMatchObject({
    title: 'Named',
    lines: ['user: first', 'assistant: reply', 'summary: so far', 'user: /skill:pdf fill it'],
  });
});

test('reads past a byte order mark, a damaged line, a line separator and a torn end', () => {
  const records = [...opening, '{"id":"c', said('d', 'c', 'user', 'one\u2028two')];
  expect(createSession(`\ufeff${jsonl(records)}{"type":"mess`).session()).toMatchObject({
    workspace: '/shop',
    lines: ['user: first', 'assistant: reply', 'user: one\u2028two'],
    warnings: ['skipped 1 unreadable line'],
  });
});

test('reads the first format, which has no ids', () => {
  const records = [
    header,
    said(undefined, undefined, 'user', 'old'),
    said(undefined, undefined, 'assistant', 'times'),
  ];
  expect(createSession(jsonl(records)).session().lines).toEqual(['user: old', 'assistant: times']);
});

test.each([
  ['goes on from its cursor when the session grows', 'b', ['more']],
  ['starts again when the session branches', 'a', undefined],
])('%s', (_, parent, expected) => {
  const { path, session, env, paths } = createSession(jsonl(opening));
  const { cursor } = session();
  appendFileSync(path, jsonl([said('c', parent, 'user', 'more')]));
  const texts = [];
  const facts = piReader.list({ env, paths, warn() {} })[0].resume(cursor, (item) => texts.push(item.text));
  expect(facts && texts).toEqual(expected);
});
