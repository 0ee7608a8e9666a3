import { join } from 'node:path';
import { expect, test } from 'vitest';
import { locatePaths } from '../../src/config/paths.ts';
import { createSandbox } from '../support/sandbox.ts';
import { occurrences } from '../support/script.ts';
import { openSession } from '../support/session.ts';

async function open(files = {}) {
  const sandbox = createSandbox();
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
