import { expect, test } from 'vitest';
import { createSandbox } from '../../support/sandbox.ts';
import { openSession } from '../../support/session.ts';
import { fakeAgent } from '../../engine/vendor/fake-agent.ts';

test('/handoff carries the conversation to another agent, and back, in the same session', async () => {
  const agent = fakeAgent(async ({ listener }) => listener.delta('text', 'I picked teal'));
  const sandbox = createSandbox();
  const asked: string[] = [];
  await sandbox.useModel((request) => (asked.push(JSON.stringify(request)), { text: 'noted' }));
  const session = await openSession(sandbox, { model: 'scripted' });
  session.say('the shop needs a colour');
  await session.runsEnded();

  session.slash('handoff', 'fake');
  await session.seen('session-info', ({ info }) => info.agent === 'fake');
  session.say('pick one');
  await session.runsEnded(2);
  expect(agent.turns[0]).toMatch(/the shop needs a colour.*pick one$/s);
  expect(agent.terms[0].model).toBeUndefined();

  session.slash('handoff', 'baton');
  await expect.poll(() => session.all('session-info').at(-1).info.agent).toBe('baton');
  session.say('which?');
  await session.runsEnded(3);
  expect(asked.at(-1)).toMatch(/the shop needs a colour.*I picked teal/s);
  expect(agent.open).toBe(0);
  expect(session.all('session')).toHaveLength(1);
});

test('the first run offers an installed agent first, sends it the waiting message and can keep the choice', async () => {
  const agent = fakeAgent();
  const sandbox = createSandbox();
  const session = await openSession(sandbox, {}, { terminal: {} });
  session.say('hello');
  const choose = (question, id) =>
    session.send({ type: 'answer', id: question.id, answer: { type: 'choice', id } });
  const { question } = await session.seen('question');
  expect(question.choices[0].label).toBe('Fake');
  choose(question, question.choices[0].id);
  choose((await session.seen('question', (next) => next.question.id !== question.id)).question, 'always');
  await session.seen('reply');
  expect(agent.turns).toEqual(['hello']);

  expect((await openSession(sandbox)).all('session')[0].info.agent).toBe('fake');
});

test.each([
  ['clod', /no agent called "clod". Choose from baton, claude/],
  ['hermes', /Hermes is not installed.*Install it with/],
])('--agent %s is refused with the remedy', async (agent, message) => {
  await expect(openSession(createSandbox(), { agent })).rejects.toThrow(message);
});
