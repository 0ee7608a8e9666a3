import { expect, onTestFinished, test } from 'vitest';
import { batonReader } from '../../../src/index/sources/baton.ts';
import { Store } from '../../../src/store/store.ts';
import { createStores } from '../stores.ts';

function createBaton() {
  const stores = createStores();
  const store = new Store(stores.paths.sessionsDb);
  onTestFinished(() => store.close());
  function start(text, more = {}) {
    const record = store.create({ agent: 'baton', workspace: '/shop', ...more });
    onTestFinished(() => record.close());
    record.items.append({ type: 'user', id: '1', at: 1, text });
    return record;
  }
  return { ...stores, start };
}

test('indexes an open session as it grows and is renamed, without its notes to the user', () => {
  const { start, refresh, search, readAll } = createBaton();
  const record = start('wombat');
  refresh();
  record.items.append({ type: 'info', id: '2', at: 2, level: 'info', text: 'note' });
  record.items.append({ type: 'assistant', id: '3', at: 3, text: 'numbat', calls: [] });
  record.rename('Marsupials');
  refresh();
  expect(search('wombat numbat')).toMatchObject([
    { id: record.header.id, title: 'Marsupials', workspace: '/shop' },
  ]);
  expect(readAll(batonReader)[0].lines).toEqual(['user: wombat', 'assistant: numbat']);
});

test('reads a child without listing it', () => {
  const { start, refresh } = createBaton();
  start('task', { parentId: start('lead').header.id });
  expect(refresh()).toMatchObject({ updated: 2, sessions: 1 });
});
