import { expect, test } from 'vitest';
import { call, inTurn, lastText } from '../../../support/script.ts';
import { allText, filler, setUp, sizeOf } from './harness.ts';

const results = (request) => request.messages.filter(({ role }) => role === 'tool').map(({ text }) => text);

test('each request starts with the bytes of the one before, across a restart too', async () => {
  const { session, steps, write, open } = await setUp({
    answer: inTurn(call('read', { path: 'a' }), call('glob', { pattern: '*' }), 'one', 'two'),
  });
  write('a', filler(3000));
  await session.turn('look');
  await session.close();
  await (await open({ continue: true })).turn('again');
  const sent = steps().map(({ raw }) => JSON.stringify([raw.tools, ...raw.messages]).slice(0, -1));
  expect(sent).toHaveLength(4);
  for (const at of [1, 2, 3]) expect(sent[at].slice(0, sent[at - 1].length)).toBe(sent[at - 1]);
});

test('editing a small file leaves its read alone, so the prompt cache holds', async () => {
  const edit = call('edit', { path: 'a', old_text: 'top', new_text: 'new' });
  const { session, steps, write } = await setUp({
    answer: inTurn(call('read', { path: 'a' }), edit, 'done'),
  });
  write('a', `top\n${filler(500)}`);
  await session.turn('edit');
  expect(results(steps()[2])[0]).toBe(results(steps()[1])[0]);
});

test('large reads of a file that was then changed become stubs, in requests only', async () => {
  const edit = call('edit', { path: './a', old_text: 'top', new_text: 'new' });
  const { session, steps, write } = await setUp({
    config: 'context_window: 64000',
    answer: inTurn(
      call('read', { path: 'a' }),
      call('read', { path: 'b' }),
      call('read', { path: 'a', offset: 600 }),
      edit,
      'done',
    ),
  });
  write('a', `top\n${filler(14_000)}`);
  write('b', filler(500));
  await session.turn('edit');
  const [a, b] = results(steps()[4]);
  expect(a).toMatch(/^\[The output of read a .*the file was changed/);
  expect(b).toContain('lorem');
  expect(session.items().find(({ type }) => type === 'tool').output).toContain('lorem');
});

test('old output goes in one sweep that spares the small and the newest, and stays gone', async () => {
  const names = ['small', 'a', 'b', 'c', 'd', 'e'];
  const { session, steps, write, open } = await setUp({
    config: 'context_window: 56000',
    answer: inTurn(...names.map((path) => call('read', { path })), 'done', 'again'),
  });
  for (const name of names) write(name, name === 'small' ? 'tiny' : filler(4500));
  await session.turn('read');
  expect(allText(steps()[5])).not.toContain('was removed');
  const pruned = results(steps()[6]);
  expect(pruned.map((text) => text.includes('was removed'))).toEqual([false, true, true, true, true, false]);
  await session.close();
  await (await open({ continue: true })).turn('more');
  expect(results(steps()[7])).toEqual(pruned);
});

test('a large window keeps output that a small one would prune', async () => {
  const reads = Array.from({ length: 12 }, (_, at) => call('read', { path: 'a', offset: at + 1 }));
  const { session, steps, write } = await setUp({
    config: 'context_window: 1000000',
    answer: inTurn(...reads, 'done'),
  });
  write('a', filler(5000));
  await session.turn('read');
  expect(allText(steps()[12])).not.toContain('was removed');
});

test('old images go before a request holds more bytes than services take', async () => {
  const reads = Array.from({ length: 4 }, (_, at) => ({
    ...call('read', { path: 'a', offset: at }),
    inputTokens: 10_000,
  }));
  const { session, steps, write } = await setUp({
    config: 'context_window: 1000000',
    answer: inTurn(...reads, 'done'),
  });
  write('a', 'GIF89a'.padEnd(3_000_000, '\0'));
  await session.turn('look');
  expect(allText(steps()[3])).not.toContain('was removed');
  expect(results(steps()[4]).map((text) => text.includes('so many images'))).toEqual([
    true,
    true,
    true,
    false,
  ]);
});

test('results larger than a small window are cut to fit, into well-formed text', async () => {
  const calls = ['a', 'b'].map((path) => ({ name: 'read', args: { path } }));
  const { session, steps, write, summarising } = await setUp({
    config: 'context_window: 8192',
    answer: inTurn({ calls }, 'done'),
  });
  write('a', `${'😀'.repeat(40)}\n`.repeat(300));
  write('b', `${'😀'.repeat(41)}x\n`.repeat(300));
  await session.turn('read \ud83d');
  session.slash('compact');
  await session.compacted();
  expect(results(steps()[1])).toEqual(Array(2).fill(expect.stringContaining('Shortened to fit')));
  expect(sizeOf(steps()[1])).toBeLessThan(8192 * 0.8);
  for (const request of [...steps(), ...summarising()]) expect(allText(request).isWellFormed()).toBe(true);
});

test('calls that a restart cut off are answered and not run again', async () => {
  const commands = ['echo one', 'sleep 60', 'echo three'];
  const { session, steps, open } = await setUp({
    answer: inTurn({ calls: commands.map((command) => ({ name: 'bash', args: { command } })) }, 'ok'),
  });
  session.say('go');
  await session.seen('tool-start', (event) => event.call.args.command === 'sleep 60');
  await session.close();
  const resumed = await open({ continue: true });
  await resumed.turn('and now?');
  const stored = resumed.all('session')[0].items.filter(({ type }) => type === 'tool');
  expect(stored.map(({ status }) => status)).toEqual(['ok', 'interrupted', 'interrupted']);
  expect(results(steps()[1])).toHaveLength(3);
  expect(resumed.all('tool-start')).toEqual([]);
});

test('usage survives a restart, and /usage shows it', async () => {
  const { session, open } = await setUp({ answer: () => ({ text: 'ok', inputTokens: 5000 }) });
  await session.turn('one');
  await session.turn('two');
  await session.close();
  const resumed = await open({ continue: true });
  expect(resumed.all('usage')[0].usage).toMatchObject({ inputTokens: 10_000, contextTokens: 5020 });
  resumed.slash('usage');
  expect((await resumed.told('Context')).item.text).toMatch(
    /of 128,000 tokens \(4%\).*scripted +10,000 +0 +40 +unknown/s,
  );
});

test('usage that the server does not report is estimated', async () => {
  const chunk = JSON.stringify({ choices: [{ index: 0, delta: { content: 'ok' }, finish_reason: 'stop' }] });
  const { session, steps } = await setUp({
    answer: () => ({ raw: (response) => response.end(`data: ${chunk}\n\ndata: [DONE]\n\n`) }),
  });
  await session.turn(filler(10_000));
  expect(session.all('usage')[0].usage.inputTokens / sizeOf(steps()[0])).toBeCloseTo(1, 0.8);
});

test('a server that reads far less than was sent is warned of', async () => {
  const { session } = await setUp({ answer: () => ({ text: 'ok', inputTokens: 2048 }) });
  await session.turn(filler(10_000));
  expect((await session.told('truncated')).item.level).toBe('warning');
});

test.each([[['a']], [['a', 'b']]])(
  'a model that circles through %j is warned, then stopped',
  async (paths) => {
    let step = 0;
    const { session, steps } = await setUp({
      answer: () => call('read', { path: paths[step++ % paths.length] }),
    });
    await session.turn('go');
    expect(session.all('run-end')[0].error).toContain('the same read call 6 times');
    expect(steps().map(lastText)).toContainEqual(expect.stringContaining('Try another way'));
    expect(steps()).toHaveLength(6 * paths.length);
  },
);

test('the same check between different changes is not a circle', async () => {
  const work = [1, 2, 3, 4, 5, 6, 7].flatMap((n) => [
    call('write', { path: 'a', content: `${n}` }),
    call('read', { path: 'missing' }),
  ]);
  const { session } = await setUp({ answer: inTurn(...work, 'done') });
  await session.turn('go');
  expect(session.replies()).toEqual(['done']);
  expect(session.items().filter(({ type }) => type === 'notice')).toEqual([]);
});
