import { existsSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { locatePaths } from '../../src/config/paths.ts';
import { openHistory } from '../../src/index/history.ts';
import { createSandbox } from '../support/sandbox.ts';
import { claudeChat, createStores } from './stores.ts';

function open({ env }) {
  const history = openHistory(locatePaths(env), env);
  onTestFinished(() => history.close());
  return history;
}

test('starts nothing until it is used, and two batons can share a first refresh', async () => {
  const sandbox = createSandbox();
  const samples = sandbox.copyHistories();
  const [one, two] = [open(sandbox), open(sandbox)];
  expect(existsSync(locatePaths(sandbox.env).indexDb)).toBe(false);

  const progress = [];
  const reports = await Promise.all([one.refresh((step) => progress.push(step)), two.refresh()]);
  expect(reports[0].updated + reports[1].updated).toBe(samples.length);
  expect(progress.at(-1).done).toBe(progress.at(-1).total);
  expect(await two.lookUp({ agent: 'claude', id: '6eac' })).toMatchObject([
    { title: 'Webhook retry policy' },
  ]);
});

test('searches while a refresh waits for the write lock, and closing ends that wait', async () => {
  const stores = createStores();
  stores.writeClaude('a', claudeChat(['apples']));
  stores.refresh();
  stores.writeClaude('b', claudeChat(['more apples']));
  stores.db.exec('BEGIN IMMEDIATE');

  const history = open(stores);
  const started = [];
  const refreshing = history.refresh((step) => started.push(step)).catch((error) => error.message);
  await expect.poll(() => started).toHaveLength(1);
  expect(await history.search({ text: 'apples', limit: 5 })).toMatchObject([{ id: 'a' }]);
  await history.close();
  expect(await refreshing).toContain('closed');
});

test('a search for a word in over a thousand sessions sees what was indexed since the last one', async () => {
  const stores = createStores();
  for (let n = 0; n <= 1000; n++) stores.writeClaude(`s${n}`, claudeChat([`apples ${n}`]));
  const history = open(stores);
  await history.refresh();
  const query = { text: 'apples pears', limit: 1 };
  expect(await history.search(query)).toMatchObject([{ partial: true }]);

  stores.writeClaude('new', claudeChat(['apples and pears']));
  await history.refresh();
  expect(await history.search(query)).toMatchObject([{ id: 'new' }]);
});
