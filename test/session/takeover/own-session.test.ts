import { expect, test } from 'vitest';
import { fakeAgent } from '../../engine/vendor/fake-agent.ts';
import { openSession } from '../../support/session.ts';
import { withClaude } from './stand-in.ts';

test('`/takeover here` ends the driven agent before it opens the same session in its own interface', async () => {
  const agent = fakeAgent(undefined, { name: 'claude' });
  const opened = [];
  const terminal = {
    isAttached: () => true,
    run: async ({ args }) => (opened.push({ args, connections: agent.open }), { exitCode: 0 }),
  };
  const history = async () => ({ refresh: async () => {}, read: async () => ({ latest: [] }) });
  const session = await openSession(withClaude().sandbox, { agent: 'claude' }, { terminal, history });
  session.say('hi');
  await session.runsEnded();
  session.send({ type: 'slash', name: 'takeover', argument: 'here' });
  await session.seen('item', ({ item }) => item.text?.includes('Took over claude'));
  expect(opened).toEqual([{ args: ['--resume', 'own-1'], connections: 0 }]);
});
