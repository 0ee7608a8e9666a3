import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { expect, test } from 'vitest';
import { locatePaths } from '../../src/config/paths.ts';
import { createSandbox } from '../support/sandbox.ts';
import { call, inTurn, lastText } from '../support/script.ts';

const writeNotes = call('write', { path: 'notes.md', content: 'x' });

function withShop() {
  const sandbox = createSandbox();
  const [shop, renamed] = ['shop', 'shop-v2'].map((name) => join(sandbox.workspace, name));
  mkdirSync(shop);
  return { ...sandbox, shop, renamed };
}

test('a session goes on in its renamed folder, and in no other unasked', async () => {
  const { run, useModel, shop, renamed } = withShop();
  await useModel(inTurn('planned', writeNotes, 'done'));
  await run(['run', 'plan the wombat page'], { cwd: shop });
  renameSync(shop, renamed);
  const [{ id }] = JSON.parse((await run(['find', '--json', 'wombat'])).stdout);
  const elsewhere = await run(['run', '--yolo', '--resume', id, 'add notes']);
  expect(elsewhere).toMatchObject({ exitCode: 2, stderr: expect.stringContaining('was moved or deleted') });
  await run(['run', '--yolo', '--continue', 'add notes'], { cwd: renamed });
  expect([existsSync(shop), existsSync(join(renamed, 'notes.md'))]).toEqual([false, true]);
});

test('a folder that is renamed during a run is not made again', async () => {
  const { run, useModel, shop, renamed } = withShop();
  const model = await useModel(inTurn(() => (renameSync(shop, renamed), writeNotes), 'done'));
  await run(['run', '--yolo', 'add notes'], { cwd: shop });
  expect(lastText(model.requests[1])).toContain('was moved or deleted');
  expect(existsSync(shop)).toBe(false);
});

test('a mentioned file may be replaced, but not one that is read in the same step', async () => {
  const { run, useModel, workspace } = createSandbox();
  const calls = [
    { name: 'write', args: { path: 'a', content: 'new' } },
    { name: 'read', args: { path: 'b' } },
    { name: 'write', args: { path: 'b', content: 'new' } },
  ];
  for (const name of 'ab') writeFileSync(join(workspace, name), `old <${name}> & more\n`);
  await useModel(inTurn({ calls }, 'done'));
  await run(['run', '--yolo', 'rewrite @a']);
  expect([...'ab'].map((name) => readFileSync(join(workspace, name), 'utf8').slice(0, 3))).toEqual([
    'new',
    'old',
  ]);
});

test.each(['user', 'assistant', 'tool'])(
  '--continue gets past a damaged %s item, message and slot',
  async (type) => {
    const { run, useModel, env } = createSandbox();
    const model = await useModel(inTurn(writeNotes, 'first answer', 'second answer'));
    await run(['run', '--yolo', 'add notes']);
    new Sqlite(locatePaths(env).sessionsDb)
      .exec(`UPDATE items SET body = '{"ty' WHERE seq = (SELECT min(seq) FROM items WHERE type = '${type}')`)
      .exec(`UPDATE inbox SET state = 'waiting', body = '{"te'; UPDATE slots SET value = '{'`)
      .close();
    expect(await run(['run', '--continue', 'go on'])).toMatchObject({ exitCode: 0, stdout: 'second answer' });
    const { messages } = model.requests[2];
    expect(JSON.stringify(messages)).toMatch(/is damaged.*first answer.*go on/);
    expect(messages.filter(({ role }) => role === 'tool')).toHaveLength(type === 'assistant' ? 0 : 1);
  },
);
