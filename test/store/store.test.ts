import { readFileSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { expect, onTestFinished, test } from 'vitest';
import { Store } from '../../src/store/store.ts';
import { createSandbox } from '../support/sandbox.ts';

function setUp() {
  const sandbox = createSandbox();
  const file = join(sandbox.home, 'data', 'baton.db');
  const store = new Store(file);
  onTestFinished(() => store.close());
  const create = (id: string) => {
    const record = store.create({ id, agent: 'baton', workspace: '/project' });
    record.rename(`about ${id}`);
    return record;
  };
  return { sandbox, file, store, create };
}

const item = (id: string) => ({ type: 'user', id, at: 1, text: id }) as const;

test('only the owner can read the database', () => {
  const { file } = setUp();
  expect(statSync(dirname(file)).mode & 0o777).toBe(0o700);
  for (const name of [file, `${file}-wal`]) expect(statSync(name).mode & 0o777).toBe(0o600);
});

test('a database from a newer version is refused untouched', () => {
  const file = createSandbox().write('newer.db', '');
  new Sqlite(file).exec('PRAGMA user_version = 99; CREATE TABLE future (x)').close();
  const before = readFileSync(file);
  expect(() => new Store(file)).toThrow(/newer baton.*Upgrade/);
  expect(readFileSync(file)).toEqual(before);
});

test('a file that is no database is named, with a way on', () => {
  const file = createSandbox().write('broken.db', 'not a database '.repeat(100));
  expect(() => new Store(file)).toThrow(/broken\.db: it is damaged\. Move it aside/);
});

test('a session has one writer at a time', () => {
  const { store, create } = setUp();
  const record = create('one');
  expect(() => store.open('one')).toThrow(/open in another baton/);
  record.close();
  expect(store.open('one').header.title).toBe('about one');
});

test('an id may be any unique prefix, and is never a pattern', () => {
  const { store, create } = setUp();
  for (const id of ['abc', 'abd']) create(id).close();
  expect(store.header('abc').id).toBe('abc');
  expect(() => store.header('ab')).toThrow(/Several sessions/);
  expect(() => store.header('%c')).toThrow(/No baton session/);
});

test('a session in which nothing was said is not kept', () => {
  const { store } = setUp();
  store.create({ id: 'empty', agent: 'baton', workspace: '/project' }).close();
  expect(store.has('empty')).toBe(false);
});

test('effects follow the commit, and are forgotten with a rollback', () => {
  const record = setUp().create('one');
  const announced: string[] = [];
  const append = (id: string) => {
    record.items.append(item(id));
    record.afterCommit(() => announced.push(id));
  };
  const failing = () => {
    append('lost');
    throw new Error('no');
  };
  record.atomically(() => {
    append('kept');
    expect(() => record.atomically(failing)).toThrow('no');
    expect(announced).toEqual([]);
  });
  expect(announced).toEqual(['kept']);
  expect(record.items.from()).toEqual([item('kept')]);
});
