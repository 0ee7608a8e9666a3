import { expect, test } from 'vitest';
import { checklistFeature } from '../../src/tools/checklist.ts';
import { createHost } from '../support/host.ts';
import { createSandbox } from '../support/sandbox.ts';
import { call, inTurn } from '../support/script.ts';
import { openSession } from '../support/session.ts';
import { toolsOf } from '../support/tools.ts';

const todos = [
  { text: 'Find it', status: 'completed' },
  { text: 'Fix it', status: 'in_progress' },
];

async function runOnce(sandbox, flags = {}) {
  const session = await openSession(sandbox, { yolo: true, ...flags });
  session.say('go');
  await session.runsEnded();
  await session.close();
  return session;
}

test('a resumed session shows its checklist again', async () => {
  const sandbox = createSandbox();
  await sandbox.useModel(inTurn(call('todo_write', { todos }), 'ok'));
  await runOnce(sandbox);
  const resumed = await openSession(sandbox, { continue: true });
  expect((await resumed.seen('checklist')).todos).toEqual(todos);
});

test('a summary carries the checklist until all of it is done', async () => {
  const feature = checklistFeature(createHost());
  await toolsOf(feature, '/').call('todo_write', { todos });
  expect(feature.recap()).toContain('- [completed] Find it\n- [in_progress] Fix it');
  await toolsOf(feature, '/').call('todo_write', { todos: todos.slice(0, 1) });
  expect(feature.recap()).toBeUndefined();
});

test('a resumed session knows which files it read, and which have changed since', async () => {
  const sandbox = createSandbox();
  const paths = ['same', 'changed'];
  for (const path of paths) sandbox.write(path, 'one\n');
  const reads = paths.map((path) => ({ name: 'read', args: { path } }));
  const replace = call('write', { path: 'same', content: 'two\n' });
  const edit = call('edit', { path: 'changed', old_text: 'one', new_text: 'two' });
  await sandbox.useModel(inTurn({ calls: reads }, 'ok', replace, edit, 'ok'));
  await runOnce(sandbox);
  sandbox.write('changed', 'one more\n');
  const results = (await runOnce(sandbox, { continue: true })).items().filter(({ type }) => type === 'tool');
  expect(results.map(({ output }) => output)).toEqual([
    'Replaced same.',
    expect.stringContaining('has changed since'),
  ]);
});
