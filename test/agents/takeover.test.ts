import { expect, test } from 'vitest';
import { call, inTurn, lastText, occurrences } from '../support/script.ts';
import { openSession } from '../support/session.ts';
import { family, never, spawns } from './family.ts';
import { creates, said, says, sends } from './team/crew.ts';

const handle = 'baton#1';

/** In place of the interface that would be started, the user carries on in the child's session in this process. */
async function setUp(scripts) {
  const world = await family(scripts);
  const launched = Promise.withResolvers<void>();
  const back = Promise.withResolvers<object>();
  const terminal = { isAttached: () => true, run: () => (launched.resolve(), back.promise) };
  const history = async () => ({});
  const parent = await world.start({ yolo: true }, 'go', { terminal, history });
  return {
    ...world,
    parent,
    launched: launched.promise,
    async userSays(text?: string) {
      await launched.promise;
      const session = await openSession(world.sandbox, { resume: parent.all('takeover')[0].session.id });
      if (text) {
        session.say(text);
        await session.runsEnded();
      }
      await session.close();
      back.resolve({ exitCode: 0 });
    },
  };
}

const stuckUntilTold = (request) =>
  /by hand|go on/.test(lastText(request)) ? { text: 'as you say' } : never();

test('a team member that was taken over goes on, with what the user added', async () => {
  const { parent, requestsOf, userSays } = await setUp({
    go: says(creates('a')),
    a: says(never, 'as you say', sends('lead', 'finished')),
  });
  await expect.poll(() => requestsOf('a').length).toBe(1);
  parent.slash('takeover', 'a@crew');
  await userSays('do it by hand');
  await parent.runsEnded();
  expect(said(requestsOf('a').at(-1))).toContain('do it by hand');
  expect(said(requestsOf('go').at(-1))).toMatch(/do it by hand[^]*finished/);
});

test('what the user adds to a working child is its answer', async () => {
  const { parent, requestsOf, userSays } = await setUp({
    go: inTurn(spawns({ task: 'a' }), 'ok'),
    a: stuckUntilTold,
  });
  await expect.poll(() => requestsOf('a').length).toBe(1);
  parent.slash('takeover', handle);
  await userSays('do it by hand');
  await parent.runsEnded();
  expect(parent.results()).toMatchObject([
    { status: 'ok', output: expect.stringContaining('user: do it by hand') },
  ]);
  expect([...parent.notices(), ...parent.pending()]).toEqual([]);
});

test('a message waits while the user has the child, and a second takeover is refused', async () => {
  const { parent, requestsOf, launched, userSays } = await setUp({
    go: inTurn(spawns({ task: 'a' }), 'ok'),
    a: stuckUntilTold,
  });
  await expect.poll(() => requestsOf('a').length).toBe(1);
  parent.slash('takeover', handle);
  await launched;
  parent.send({ type: 'message-work', id: handle, text: 'go on' });
  parent.slash('takeover', handle);
  await parent.seen('item', ({ item }) => item.text?.includes('already taken over'));
  await userSays();
  await parent.runsEnded();
  expect(parent.results()[0].output).toBe(`as you say\n\n[${handle} done]`);
});

test('agent_takeover asks even with --yolo, and gives the added turns once', async () => {
  const { parent, requestsOf, userSays } = await setUp({
    go: inTurn(spawns({ task: 'a' }), call('agent_takeover', { handle }), 'ok'),
    a: () => ({ text: 'fine' }),
  });
  const { question } = await parent.seen('question');
  parent.send({ type: 'answer', id: question.id, answer: { type: 'choice', id: 'yes' } });
  await userSays('count quinces');
  await parent.runsEnded();
  expect(occurrences(JSON.stringify(requestsOf('go').at(-1).messages), 'count quinces')).toBe(1);
  expect(parent.pending()).toEqual([]);
});

test('a child that cannot be taken over goes on working', async () => {
  const { start, requestsOf } = await family({ go: inTurn(spawns({ task: 'a' })), a: never });
  const parent = await start({ yolo: true }, 'go', { history: async () => ({}) });
  await expect.poll(() => requestsOf('a').length).toBe(1);
  parent.slash('takeover', handle);
  await parent.seen('item', ({ item }) => item.text?.includes('no interface is attached'));
  await parent.reaches({ [handle]: 'running' });
});

test('after a restart the panel shows the transcript of a child started by hand', async () => {
  const { start, sandbox } = await family({
    go: () => ({ text: 'ok' }),
    'count\npears': () => ({ text: 'seven' }),
  });
  const parent = await start();
  parent.slash('spawn', 'explore count\npears');
  await parent.reaches({ 'explore#1': 'done' });
  await parent.close();
  const again = await openSession(sandbox, { continue: true });
  again.send({ type: 'watch-work', id: 'explore#1' });
  const { view } = await again.seen('work-view');
  expect(view.items.map(({ text }) => text)).toEqual(['count\npears', 'seven']);
});

test('a team member is taken over by its work id, and stopping it while idle adds no time', async () => {
  const id = 'a@crew';
  const { parent, userSays } = await setUp({
    go: inTurn(
      call('team_create', { name: 'crew', members: [{ name: 'a', prompt: 'a' }] }),
      'ok',
      'ok',
      'ok',
    ),
    a: inTurn(call('team_send_message', { to: 'lead', body: 'All sound.' }), 'done'),
  });
  const member = () => parent.all('team').at(-1)?.team?.members[0];
  await expect.poll(member).toMatchObject({ state: 'idle', endedAt: expect.any(Number) });
  parent.slash('takeover', id);
  await userSays();
  await expect.poll(() => JSON.stringify(parent.all('item'))).toContain(`Took over ${id}`);
  await expect.poll(member).toMatchObject({ state: 'idle', endedAt: expect.any(Number) });

  const { endedAt } = member();
  parent.send({ type: 'stop-work', id });
  await expect.poll(member).toMatchObject({ state: 'stopped', endedAt });
});
