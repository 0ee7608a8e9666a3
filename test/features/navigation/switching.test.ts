import { expect, test } from 'vitest';
import { createSandbox } from '../../support/sandbox.ts';
import { lastText } from '../../support/script.ts';
import { openSession, type TestSession } from '../../support/session.ts';

async function afterOneTurn() {
  const sandbox = createSandbox();
  const model = await sandbox.useModel((request) =>
    lastText(request) === 'hang' ? new Promise(() => {}) : { text: `re: ${lastText(request)}` },
  );
  const session = await openSession(sandbox);
  session.say('one');
  await session.runsEnded();
  const sent = () => model.requests.at(-1).messages.map(({ text }) => text);
  return { sandbox, session, sent, first: session.all('session')[0].info.id };
}

async function choose(session: TestSession, title: RegExp, id: string) {
  const { question } = await session.seen('question', (event) => title.test(event.question.title));
  session.send({ type: 'answer', id: question.id, answer: { type: 'choice', id } });
}

const told = (session: TestSession, text: RegExp) =>
  session.seen('item', ({ item }) => item.type === 'info' && text.test(item.text));

test('/new starts afresh, takes what is typed right after it, and /resume goes back', async () => {
  const { session, sent, first } = await afterOneTurn();
  session.slash('new');
  session.say('two');
  await session.runsEnded(2);
  expect(sent()).toEqual(['two']);

  session.slash('resume');
  await choose(session, /Resume/, first);
  await expect.poll(() => session.all('session').length).toBe(3);
  session.say('three');
  await session.runsEnded(3);
  expect(sent()).toEqual(['one', 're: one', 'three']);
});

test('/fork goes on in a copy and leaves the original as it was', async () => {
  const { sandbox, session, sent, first } = await afterOneTurn();
  session.slash('fork');
  session.say('two');
  await session.runsEnded(2);
  expect(sent()).toEqual(['one', 're: one', 'two']);
  expect(session.all('session')[1].info.title).toBe('one (fork)');
  await told(session, new RegExp(`in a copy. /resume ${first.slice(0, 8)} `));
  const original = await openSession(sandbox, { resume: first.slice(0, 8) });
  expect(original.all('session')[0].items).toHaveLength(2);
});

test('leaving mid-run asks first, and waiting messages stay held with the session', async () => {
  const { sandbox, session, sent, first } = await afterOneTurn();
  session.say('hang');
  await expect.poll(sent).toContain('hang');
  session.say('later');
  session.slash('new');
  await choose(session, /stops the run/, 'yes');
  await expect.poll(() => session.all('session').length).toBe(2);
  const left = await openSession(sandbox, { resume: first });
  expect(left.pending()).toMatchObject([{ text: 'later', state: 'held' }]);
});

test('a session that is open elsewhere is refused, and a fork offered', async () => {
  const { sandbox, first } = await afterOneTurn();
  const refused = await sandbox.run(['run', '--continue', 'two']);
  expect(refused).toMatchObject({
    exitCode: 1,
    stderr: expect.stringMatching(/open in another baton.*--fork/),
  });
  expect(await sandbox.run(['run', '--continue', '--fork', 'two'])).toMatchObject({ stdout: 're: two' });

  const other = await openSession(sandbox);
  other.slash('resume', first);
  await choose(other, /open in another/, 'yes');
  await other.seen('session', ({ info, items }) => info.id !== first && items.length === 2);
});

test('/rename is stored, and needs a title', async () => {
  const { sandbox, session } = await afterOneTurn();
  session.slash('rename');
  await told(session, /Give the new title/);
  session.slash('rename', 'Cart \x1b[31mbug');
  await session.close();
  expect((await openSession(sandbox, { continue: true })).all('session')[0].info.title).toBe('Cart bug');
});

test('/export writes Markdown or JSON, and asks before replacing a file', async () => {
  const { sandbox, session } = await afterOneTurn();
  sandbox.write('notes.md', 'mine');
  session.slash('export', 'notes.md');
  await session.seen('question');
  expect(sandbox.read('notes.md')).toBe('mine');
  await choose(session, /already exists/, 'replace');
  await told(session, /Exported to .*notes\.md/);
  expect(sandbox.read('notes.md')).toMatch(/^# one\n[^]*## User\n\none\n\n## Assistant\n\nre: one\n$/);

  session.slash('export', 'all.json');
  await told(session, /Exported to .*all\.json/);
  expect(JSON.parse(sandbox.read('all.json')).items).toHaveLength(2);
  session.slash('export', 'missing/folder.md');
  await told(session, /Could not export/);
});

test('the warning about a run goes when the run ends, and the fork then holds its reply', async () => {
  const sandbox = createSandbox();
  const reply = Promise.withResolvers();
  await sandbox.useModel(() => reply.promise);
  const session = await openSession(sandbox);
  session.say('one');
  await session.seen('status', ({ status }) => status.state === 'working');
  session.slash('fork');
  const { question } = await session.seen('question', (event) => /stops the run/.test(event.question.title));
  reply.resolve({ text: 'done' });
  await session.seen('question-closed', ({ id }) => id === question.id);
  const { items } = await session.seen('session', ({ forked }) => forked);
  expect(items.map(({ text }) => text)).toEqual(['one', 'done']);
});
