import { expect, test } from 'vitest';
import { createSandbox } from '../support/sandbox.ts';
import { call, inTurn, lastText } from '../support/script.ts';
import { openSession } from '../support/session.ts';

test('a message sent twice is delivered once', async () => {
  const sandbox = createSandbox();
  const model = await sandbox.useModel(inTurn('hello'));
  const session = await openSession(sandbox);
  session.say('hi', { id: 'same' });
  await session.runsEnded();
  session.say('hi', { id: 'same' });
  expect(session.all('accepted')).toHaveLength(2);
  expect(session.status().state).toBe('idle');
  expect(model.requests).toHaveLength(1);
});

test('a call to a tool that does not exist is answered, and the run goes on', async () => {
  const sandbox = createSandbox();
  const model = await sandbox.useModel(inTurn(call('teleport'), 'Sorry.'));
  const session = await openSession(sandbox);
  session.say('go');
  await session.runsEnded();
  expect(lastText(model.requests[1])).toMatch(/no tool named "teleport".*read/);
  expect(session.replies()).toEqual(['Sorry.']);
});

test('a refusal reaches the model with the note, and nothing runs', async () => {
  const sandbox = createSandbox();
  const model = await sandbox.useModel(inTurn(call('write', { path: 'a', content: 'x' }), 'Understood.'));
  const session = await openSession(sandbox);
  session.say('go');
  const { question } = await session.seen('question');
  session.send({ type: 'answer', id: question.id, answer: { type: 'choice', id: 'note', text: 'use b' } });
  await session.runsEnded();
  expect(lastText(model.requests[1])).toMatch(/refused.*use b/);
  expect(() => sandbox.read('a')).toThrow('ENOENT');
});
