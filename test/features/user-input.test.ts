import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { locatePaths } from '../../src/config/paths.ts';
import { createSandbox } from '../support/sandbox.ts';
import { occurrences } from '../support/script.ts';
import { openSession } from '../support/session.ts';

async function open(files = {}, prepare = (_sandbox) => {}) {
  const sandbox = createSandbox();
  prepare(sandbox);
  const model = await sandbox.useModel(() => ({ text: 'ok' }));
  sandbox.write(locatePaths(sandbox.env).configFile, 'permissions:\n  deny: ["read(.env)"]\n');
  for (const [path, text] of Object.entries(files)) sandbox.write(path, text);
  const session = await openSession(sandbox);
  let runs = 0;
  async function ask(text) {
    session.say(text);
    await session.runsEnded(++runs);
    return JSON.stringify(model.requests.at(-1).messages);
  }
  return { sandbox, model, session, ask };
}

test('mentioned files reach the model, but not denied ones or addresses', async () => {
  const { session, ask } = await open({
    'a b.md': 'ALPHA',
    'c.md': 'GAMMA',
    '.env': 'HIDDEN',
    'x.io': 'MAIL',
  });
  const sent = await ask('See @"a b.md", @c.md. Then @.env, @missing and me@x.io');
  expect(sent).toMatch(/ALPHA.*GAMMA/);
  expect(sent).not.toMatch(/HIDDEN|MAIL/);
  await session.seen('item', ({ item }) => item.text?.startsWith('.env was not attached'));
});

test('a mention outside the workspace asks first', async () => {
  const { sandbox, model, session } = await open();
  sandbox.write(join(sandbox.home, 'diary.md'), 'PRIVATE');
  session.say('@~/diary.md');
  await session.seen('question');
  expect(model.requests).toEqual([]);
});

test('attaching stops when the message is full', async () => {
  const names = Array.from({ length: 12 }, (_, at) => `f${at}.md`);
  const { ask } = await open(Object.fromEntries(names.map((name) => [name, 'BODY'])));
  expect(occurrences(await ask(names.map((name) => `@${name}`).join(' ')), 'BODY')).toBe(10);
});

test("the user's command runs unasked, starts no turn, and reaches the model once", async () => {
  const { model, session, ask } = await open();
  session.slash('shell', 'touch made; echo $((6 * 7))x');
  await session.seen('item', ({ item }) => item.output === '42x');
  await session.seen('status', ({ status }) => status.state === 'idle');
  expect([session.all('question'), model.requests]).toEqual([[], []]);
  await ask('first');
  expect(occurrences(await ask('second'), '42x')).toBe(1);
});

test("an interrupt stops the user's command", async () => {
  const { session } = await open();
  session.slash('shell', 'echo started; sleep 300');
  await session.seen('tool-progress');
  session.send({ type: 'interrupt' });
  await session.seen('item', ({ item }) => item.status === 'interrupted' && item.output === 'started');
});

test.each([
  ['its aliases, and without its chatter', "echo hello; cd /; alias say='cat word'", 'say', 'WORD'],
  ['a start-up file that replaces the shell', 'exec true', 'cat word', 'WORD'],
])("the user's command runs in their shell, with %s", async (_, bashrc, line, output) => {
  const { session } = await open({ word: 'WORD' }, (sandbox) => {
    sandbox.env.SHELL = '/bin/bash';
    sandbox.write(join(sandbox.home, '.bashrc'), bashrc);
  });
  session.slash('shell', line);
  expect((await session.seen('item', ({ item }) => item.type === 'tool')).item.output).toBe(output);
});

test('no command waits for an editor', async () => {
  const { session } = await open();
  session.slash('shell', 'git -c core.editor=vi var GIT_EDITOR; echo $GIT_SEQUENCE_EDITOR');
  expect((await session.seen('item', ({ item }) => item.type === 'tool')).item.output).toBe('true\ntrue');
});

test('the model is told once that the date has changed', async () => {
  const { ask } = await open();
  expect(await ask('first')).not.toContain('The date is now');
  vi.useFakeTimers({ toFake: ['Date'], now: new Date(2099, 0, 2, 12), shouldAdvanceTime: true });
  onTestFinished(() => void vi.useRealTimers());
  await ask('second');
  expect(await ask('third')).toContain('The date is now 2099-01-02.');
  expect(occurrences(await ask('fourth'), 'The date is now 2099-01-02.')).toBe(1);
});
