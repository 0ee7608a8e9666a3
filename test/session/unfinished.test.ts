import { expect, test } from 'vitest';
import { createSandbox } from '../support/sandbox.ts';
import { openSession } from '../support/session.ts';
import { midRun } from './rig.ts';
import { fakeAgent } from '../engine/vendor/fake-agent.ts';

const CUT = { truncated: true };
const WRITTEN = '<tool_call>{"name": "work", "arguments": {}}</tool_call>';

test('an answer that is cut at the output limit is continued, and given whole', async () => {
  const rig = await midRun();
  await rig.answer('One, tw', CUT);
  expect(rig.sent?.at(-1)).toContain('cut off');
  await rig.answer('', { ...CUT, reasoning: 'Hmm' });
  await rig.answer('o, ', CUT);
  await rig.answer('three.');
  expect(rig.all('reply')).toMatchObject([{ text: 'One, two, three.' }]);
  expect(rig.all('run-end')).toMatchObject([{ outcome: 'done' }]);
});

test('a model that starts its answer again is not quoted twice', async () => {
  const rig = await midRun();
  await rig.answer('One, tw', CUT);
  await rig.answer('One, two.');
  expect(rig.all('reply')).toMatchObject([{ text: 'One, two.' }]);
});

test('a follow-up waits for the last piece of an answer', async () => {
  const rig = await midRun();
  await rig.say('and then?');
  await rig.answer('One, ', CUT);
  expect(rig.sent).not.toContain('and then?');
  await rig.answer('two.');
  await rig.answer('Three.');
  expect(rig.all('reply').map(({ text }) => text)).toEqual(['One, two.', 'Three.']);
});

test('a piece from before an interrupt is no part of the next answer', async () => {
  const rig = await midRun();
  await rig.answer('One, ', CUT);
  await rig.send({ type: 'interrupt' });
  await rig.say('never mind');
  await rig.answer('Fine.');
  expect(rig.all('reply')).toMatchObject([{ text: 'Fine.' }]);
});

test('of a reply that is cut among its calls, the last does not run', async () => {
  const rig = await midRun();
  await rig.answer('', { ...CUT, calls: ['a', 'b'].map((id) => ({ id, name: 'work', args: {} })) });
  expect(rig.toolCalls).toHaveLength(1);
  await rig.finishTool();
  expect(rig.sent?.at(-1)).toContain('smaller steps');
});

test.each([
  ['text', 9, /unfinished.*max_output_tokens/, (n) => ({ ...CUT, text: `part ${n}` })],
  ['reasoning', 4, /reasoning_effort/, () => ({ ...CUT, reasoning: 'Hmm' })],
  ['a call', 4, /did not run/, (n) => ({ ...CUT, calls: [{ id: `c${n}`, name: 'work', args: {} }] })],
  ['a written call', 4, /as text.*--jinja/, () => ({ text: WRITTEN })],
  ['a call in reasoning', 4, /as text/, () => ({ reasoning: `So: ${WRITTEN}` })],
])('unfinished %s fails the run after %i replies', async (_, count, error, reply) => {
  const rig = await midRun();
  for (let n = 0; n < count; n++) await rig.answer('', reply(n));
  expect(rig.all('run-end')).toMatchObject([{ outcome: 'failed', error: expect.stringMatching(error) }]);
  expect(rig.all('reply')).toEqual([]);
});

test('a call in the reasoning of a reply that failed as empty is sent back', async () => {
  const rig = await midRun();
  rig.requests[0].onDelta?.('reasoning', WRITTEN);
  rig.modelCalls.shift()?.reject(new Error('empty'));
  await rig.settle();
  expect(rig.sent?.at(-1)).toContain('tool call as text');
});

test('a real call clears the count of written ones', async () => {
  const rig = await midRun();
  for (let round = 0; round < 5; round++) {
    await rig.answer(WRITTEN);
    await rig.callTools(1);
    await rig.finishTool({ output: `result ${round}` });
  }
  await rig.answer('Done.');
  expect(rig.all('reply')).toMatchObject([{ text: 'Done.' }]);
});

test('silence is allowed only once the model has answered', async () => {
  const rig = await midRun();
  await rig.callTools(1);
  await rig.finishTool();
  rig.begin('job', 'job');
  await rig.answer('Started', CUT);
  await rig.answer('.');
  await rig.end('job');
  await rig.answer('');
  await rig.say('check again', { kind: 'wakeup' });
  expect(rig.requests.map(({ mayBeSilent }) => mayBeSilent)).toEqual([false, false, false, true, false]);
});

test('the text of a failed reply is neither an answer nor sent back', async () => {
  const rig = await midRun();
  rig.requests[0].onDelta?.('text', 'I will look at the');
  rig.modelCalls.shift()?.reject(new Error('refused'));
  await rig.settle();
  await rig.say('again');
  expect(rig.all('reply')).toEqual([]);
  expect(rig.sent).toEqual(['go', 'again']);
});

test('a wait says when it ends, and a warning is stored', async () => {
  const rig = await midRun();
  rig.requests[0].onRetry?.({ attempt: 7, waitMs: 180_000, reason: 'rate limited' });
  rig.requests[0].onWarning?.('left out a.png');
  expect(rig.status).toMatchObject({
    detail: 'rate limited · retry in 3m',
    retry: { at: expect.any(Number) },
  });
  expect(rig.record.items.latestOf('info')).toMatchObject({ level: 'warning', text: 'left out a.png' });
});

test('another agent that stops at a call without an answer has failed', async () => {
  fakeAgent(async ({ listener }) => {
    listener.delta('text', 'Let me look.');
    listener.callStart({ id: 'a', name: 'read', args: {}, title: 'a' });
    listener.callEnd({ callId: 'a', status: 'ok', output: '' });
  });
  const session = await openSession(createSandbox(), { agent: 'fake' });
  session.say('go');
  expect(await session.seen('run-end')).toMatchObject({
    error: expect.stringContaining('without an answer'),
  });
  expect(session.replies()).toEqual([]);
});
