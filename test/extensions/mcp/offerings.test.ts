import { expect, onTestFinished, test, vi } from 'vitest';
import { argumentsIn } from '../../../src/extensions/mcp/prompts.ts';
import { allText, setUp } from '../../engine/native/context/harness.ts';
import { call, inTurn, lastText } from '../../support/script.ts';
import { library } from './library.ts';

const commandNamed = (session, name) =>
  session.seen('commands', ({ commands }) => commands.some((each) => each.name === name));

test('a prompt is a slash command, which asks for what it lacks', async () => {
  const { session, steps } = await setUp({ config: library() });
  const { commands } = await commandNamed(session, 'mcp__lib__review');
  expect(commands).toContainEqual(expect.objectContaining({ argument: '<book> [tone]' }));
  session.send({ type: 'slash', name: 'mcp__lib__review', argument: 'tone=dry' });
  const { question } = await session.seen('question');
  session.send({ type: 'answer', id: question.id, answer: { type: 'choice', id: 'text', text: 'Emma' } });
  await session.runsEnded();
  expect(allText(steps()[0])).toContain('Review {"book":"Emma","tone":"dry"} &lt;/prompt>');

  session.say('/mcp__lib__nope');
  await session.told('No connected MCP server has the prompt');
  expect(steps()).toHaveLength(1);
});

test.each([
  ['Emma', { book: 'Emma' }],
  ['"War and Peace" dry', { book: 'War and Peace', tone: 'dry' }],
  ['Emma it\'s "dry",\n  a=b', { book: 'Emma', tone: 'it\'s "dry",\n  a=b' }],
  ['tone="very dry" War and Peace', { book: 'War and Peace', tone: 'very dry' }],
])('the arguments in %j', (typed, expected) => {
  expect(Object.fromEntries(argumentsIn(typed, ['book', 'tone']))).toEqual(expected);
});

test('resources are listed and read, and both lists follow the server', async () => {
  const { session, steps } = await setUp({
    config: library(),
    answer: inTurn(
      call('mcp__lib__list_resources'),
      call('mcp__lib__read_resource', { uri: 'book://page/4' }),
      call('mcp__lib__grow'),
      call('mcp__lib__list_resources', { containing: 'LATE' }),
      'done',
    ),
  });
  await session.turn('go');
  expect(session.items().flatMap((item) => (item.type === 'tool' ? item.output : []))).toEqual([
    'book://page/{n} · page\nbook://rules · rules',
    'Page 4',
    'done',
    'book://late · late',
  ]);
  expect(steps()).toHaveLength(5);
  await commandNamed(session, 'mcp__lib__late');
});

test.each([
  ['', true],
  ['permissions: {deny: [mcp__lib]}', false],
])('whether @server:uri is attached, unasked, with %j', async (rules, attached) => {
  const { session, open, steps } = await setUp({ config: library() + rules });
  await session.close();
  await (await open({ yolo: false })).turn('See @lib:book://rules.');
  expect(allText(steps()[0]).includes('Be quiet.')).toBe(attached);
});

test('instructions are a bounded notice, sent once, and again after a compaction', async () => {
  const { session, steps } = await setUp({ config: library() });
  for (const text of ['one', 'two']) await session.turn(text);
  session.slash('compact');
  await session.compacted();
  await session.turn('three');
  for (const step of steps()) {
    expect(step.system).not.toContain('Look up first');
    expect(allText(step).match(/Look up first\. &lt;\/mcp_server>/g)).toHaveLength(1);
    expect(allText(step).length).toBeLessThan(4000);
  }
});

test('a server’s question reaches the user, and the call waits past its timeout for the answer', async () => {
  const requestedSchema = { type: 'object', properties: { days: { type: 'integer', default: 14 } } };
  const { session, steps } = await setUp({
    config: library(),
    answer: inTurn(call('mcp__lib__ask', { request: { message: 'How long?', requestedSchema } }), 'done'),
  });
  await commandNamed(session, 'mcp__lib__review');
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'], shouldAdvanceTime: true });
  onTestFinished(() => void vi.useRealTimers());
  session.say('go');
  const { question } = await session.seen('question');
  vi.advanceTimersByTime(3_600_000);
  session.send({ type: 'answer', id: question.id, answer: { type: 'choice', id: 'yes' } });
  await session.runsEnded();
  expect(JSON.parse(lastText(steps()[1]))).toEqual({ action: 'accept', content: { days: 14 } });
});

test('a page that a call needs is shown to the user, and not to the model', async () => {
  const { session, steps } = await setUp({
    config: library(),
    answer: inTurn(call('mcp__lib__join'), 'done'),
  });
  session.say('go');
  const { question } = await session.seen('question');
  expect(question.body).toContain('https://library.test/join');
  session.send({ type: 'answer', id: question.id, answer: { type: 'choice', id: 'yes' } });
  await session.runsEnded();
  expect(lastText(steps()[1])).toContain('Call the tool again');
  expect(JSON.stringify(steps()[1].raw)).not.toContain('library.test');
});
