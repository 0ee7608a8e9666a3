import { readFileSync, rmSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { expect, onTestFinished, test, vi } from 'vitest';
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

test.each(['', 'baton.db', 'baton.db-wal'])('nothing is accepted once data/%s is gone', (name) => {
  const { file, create } = setUp();
  const record = create('one');
  record.items.append(item('a'));
  rmSync(join(dirname(file), name), { recursive: true });
  expect(() => record.items.append(item('b'))).toThrow(/nothing more can be saved.*export/);
  expect(record.items.from()).toHaveLength(1);
});

test('a clock that is set back does not change which session is latest', () => {
  const { store, create } = setUp();
  const latest = () => store.recent('/project', 1)[0].id;
  const first = create('first');
  const clock = vi.spyOn(Date, 'now').mockReturnValue(1000);
  onTestFinished(() => clock.mockRestore());
  create('second').items.append(item('a'));
  expect(latest()).toBe('second');
  first.items.append(item('b'));
  expect(latest()).toBe('first');
});

test('a session that moves keeps its lock', () => {
  const { store, create } = setUp();
  const record = create('one');
  const moved = record.movedTo('/renamed');
  record.close();
  expect(() => store.open('one')).toThrow(/open in another baton/);
  moved.close();
  expect(store.open('one').header).toMatchObject({ workspace: '/renamed', title: 'about one' });
});

test('the outbox keeps what was committed until it is settled, and only mail stays in the log', () => {
  const { store, create } = setUp();
  const record = create('lead');
  const message = (id: string, from?: string) => ({
    id,
    at: 1,
    from,
    to: 'ant',
    text: id,
    body: id,
    assigns: false,
  });
  record.outbox.add(message('task'));
  record.outbox.add(message('mail', 'bee'));
  const rolledBack = () =>
    record.atomically(() => {
      record.outbox.add(message('never'));
      record.outbox.settle('ant', 'task');
      throw new Error('disk full');
    });
  expect(rolledBack).toThrow('disk full');
  const kept = [message('task'), message('mail', 'bee')];
  expect(record.outbox.pending('ant')).toEqual(kept);
  record.close();

  const reopened = store.open('lead');
  onTestFinished(() => reopened.close());
  const { outbox } = reopened;
  expect(outbox.pending('ant')).toEqual(kept);
  expect(store.mailOf('lead').latest()).toMatchObject([{ id: 'mail', state: 'queued' }]);
  expect(outbox.settle('bee', 'mail')).toBeUndefined();
  expect(['task', 'mail', 'mail'].map((id) => outbox.settle('ant', id)?.id)).toEqual([
    'task',
    'mail',
    undefined,
  ]);
  expect(store.mailOf('lead').latest()).toMatchObject([{ id: 'mail', state: 'delivered' }]);
});
