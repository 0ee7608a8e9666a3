import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { expect, test } from 'vitest';
import { call, inTurn, lastText } from '../support/script.ts';
import { releasedHome, SESSIONS, textOf, timesSent } from './home.ts';

const HOUR_MS = 3_600_000;

test('every kind of item comes back with all its fields, and the model goes on from the summary', async () => {
  const { home, resume, model } = await releasedHome();
  const database = new Sqlite(join(home, '.local/share/baton/baton.db'));
  const query = database.prepare('SELECT body FROM items WHERE session_id = ? ORDER BY seq').pluck();
  const itemsOf = (name: string) => query.all(SESSIONS[name]).map((body) => JSON.parse(body));
  const stored = { plans: itemsOf('plans'), transcript: itemsOf('transcript') };
  database.close();
  const types = new Set([...stored.plans, ...stored.transcript].map(({ type }) => type));
  expect(types).toEqual(new Set(['user', 'assistant', 'tool', 'notice', 'info', 'summary']));

  expect((await resume('plans')).last('session').items).toMatchObject(stored.plans);
  const baton = await resume('transcript');
  expect(baton.last('session')).toMatchObject({
    info: { title: 'Marmalade total' },
    items: stored.transcript,
  });

  await baton.say('Go on.');
  const [request] = model.requests;
  expect(request).toMatchObject({ api: 'anthropic', raw: { model: 'claude-sonnet-4-5' } });
  expect(textOf(request)).toContain('the total was rounded twice, and plan.md says what to do');
  expect(JSON.stringify(request.raw)).toContain('"thinking":"Nothing is left."');
});

test.each([
  ['held', ['Keep the old name.', 'Then write the docs.']],
  ['plans', ['Also update the changelog.', 'Then tag the release.']],
])('the unsent messages of the "%s" session are held, then delivered once', async (name, texts) => {
  const { resume, model } = await releasedHome(({ tools, messages }) =>
    tools.includes('goal_done') && messages.at(-1).role !== 'tool'
      ? call('goal_done', { summary: 'They pass.' })
      : { text: 'Done.' },
  );
  const unsent = (baton) => baton.last('inbox')?.messages.filter(({ kind }) => kind === 'user') ?? [];
  const baton = await resume(name);
  await expect
    .poll(() => unsent(baton))
    .toMatchObject([
      { text: texts[0], state: 'held', when: 'next-step' },
      { text: texts[1], state: 'held', when: 'after-run' },
    ]);
  expect(model.requests).toEqual([]);

  baton.send({ type: 'release' });
  await expect.poll(() => unsent(baton)).toEqual([]);
  await expect.poll(() => baton.last('status').status.state).not.toBe('working');
  await baton.quit();

  const again = await resume(name);
  again.post('Anything left?');
  await expect.poll(() => lastText(model.requests.at(-1))).toContain('Anything left?');
  expect(unsent(again)).toEqual([]);
  expect(texts.map((text) => timesSent(model.requests.at(-1), text))).toEqual([1, 1]);
});

test('the checklist, the goal, the loop and the wake-up are there', async () => {
  const baton = await (await releasedHome()).resume('plans');
  baton.slash('loop', 'list');
  await expect.poll(baton.told).toContain('loop 1, every 1h: check the deploy · 1 of 500 runs');
  expect(baton.told()).toMatch(/Goal: Make the checkout tests pass\n1 of 25 reminders used. Active/);
  expect(baton.last('checklist').todos).toEqual([
    { text: 'Find the bug', status: 'completed' },
    { text: 'Fix the bug', status: 'in_progress' },
    { text: 'Ship it', status: 'pending' },
  ]);
  const wakeups = baton.last('inbox').messages.filter(({ kind }) => kind === 'wakeup');
  expect(wakeups.map(({ text, dueAt }) => [text, Math.round((dueAt - Date.now()) / HOUR_MS)])).toEqual([
    ['Look at the nightly build.', 2],
    ['check the deploy', 1],
  ]);
});

test('wake-ups that have fallen due arrive once, and memory stays declined', async () => {
  const { resume, model } = await releasedHome(undefined, 3 * HOUR_MS);
  const baton = await resume('plans');
  baton.slash('goal', 'clear');
  baton.post('How do invoices round?');
  const counts = () =>
    ['Look at the nightly build.', 'check the deploy', 'How do invoices round?', 'The auditors'].map(
      (text) => model.requests.at(-1)?.messages.filter((each) => each.text.includes(text)).length,
    );
  // The loop had run once already.
  await expect.poll(counts).toEqual([1, 2, 1, 0]);
  baton.slash('loop', 'list');
  await expect.poll(baton.told).toContain('2 of 500 runs');
});

test('the chosen model, usage, pruned output, read files, recalled notes and allowed rules hold', async () => {
  const { resume, model, write } = await releasedHome(
    inTurn(
      call('bash', { command: 'mkfifo pipe' }),
      call('edit', { path: 'prices.txt', old_text: 'apple', new_text: 'pear' }),
      'Done.',
    ),
  );
  write('prices.txt', 'apple 4\n');
  const baton = await resume('choices');
  await expect
    .poll(() => baton.last('usage')?.usage)
    .toMatchObject({ outputTokens: 160, contextWindow: 16_000 });

  await baton.say('How do invoices round, again?');
  const [request] = model.requests;
  expect(request.raw.model).toBe('scripted-small');
  expect(timesSent(request, 'was removed: it is old')).toBe(2);
  expect(timesSent(request, 'The auditors asked for it.')).toBe(1);
  expect(baton.all('question')).toEqual([]);
  expect(baton.items().filter(({ type }) => type === 'tool')).toMatchObject([
    { status: 'ok' },
    { status: 'error', output: expect.stringContaining('has changed since you read it') },
  ]);
});

test('the model hears once of a command that the user ran', async () => {
  const { run, model } = await releasedHome();
  for (const prompt of ['What did it print?', 'And now?']) {
    expect(await run(['run', '--resume', SESSIONS.shell, prompt])).toMatchObject({
      exitCode: 0,
      stdout: 'Done.',
    });
    expect(timesSent(model.requests.at(-1), '$ echo shell-output-kept')).toBe(1);
  }
});

test('a past session that was recalled is not recalled again', async () => {
  const { resume, model, home, read, write } = await releasedHome();
  const settings = join(home, '.config/baton/config.yaml');
  write(settings, `${read(settings)}auto_recall: true\n`);
  await (await resume('recall')).say('What about the marmalade total?');
  expect(timesSent(model.requests[0], SESSIONS.transcript)).toBe(1);
});

test('a session with another vendor’s agent resumes that agent’s own session and model', async () => {
  const { resume, standIn, write, read } = await releasedHome();
  const log = write('arguments', '');
  standIn('claude', `#!/bin/sh\necho "$@" >> '${log}'\n`);
  const baton = await resume('vendor');
  const { info, items } = baton.last('session');
  expect(info.agent).toBe('claude');
  expect(items.at(-1).text).toBe('Claude says the basket is fine.');

  baton.post('Are you sure?');
  await expect.poll(() => read(log)).toMatch(/--resume=[\da-f-]{36} --model=sonnet/);
});
