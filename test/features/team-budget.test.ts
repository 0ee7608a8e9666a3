import { expect, test } from 'vitest';
import { createSandbox } from '../support/sandbox.ts';
import { call } from '../support/script.ts';
import { openSession } from '../support/session.ts';

/** The lead forms a team whose one member never ends. Each of the member's requests costs $0.30. */
async function spendingTeam(flags, leadWorks = false) {
  const sandbox = createSandbox();
  const steps = [call('team_create', { name: 't', members: [{ name: 'ann', prompt: 'work' }] })];
  let calls = 0;
  const work = () => call('bash', { command: `echo ${calls++}` });
  const model = await sandbox.useModel(({ tools }) =>
    tools.includes('team_create')
      ? (steps.shift() ?? (leadWorks ? work() : { text: 'Noted.' }))
      : { ...work(), inputTokens: 100_000 },
  );
  const session = await openSession(sandbox, { yolo: true, model: 'claude-sonnet-4-5', ...flags });
  session.say('form a team');
  const ending = await session.seen('run-end', ({ limit }) => limit);
  const { team } = await session.seen('team', ({ team }) => team?.members[0]?.state === 'stopped');
  await expect.poll(() => session.status().state).toBe('idle');
  const leadRequests = model.requests.filter(({ tools }) => tools.includes('team_create')).length;
  return { session, ending, member: team.members[0], leadRequests };
}

test("--max-cost counts a team's members and stops them, and /usage lists them", async () => {
  const { session, ending, member } = await spendingTeam({ maxCost: 0.5 });
  expect(ending.error).toContain('Stopped at --max-cost $0.50');
  expect(JSON.stringify(member)).toContain('stopped at --max-cost');
  expect(session.all('run-end').filter(({ limit }) => limit)).toHaveLength(1);
  session.slash('usage');
  await expect.poll(() => session.items().at(-1).text).toMatch(/ann.* [2-9]00,000 .*\n.*total.*~\$0\.[69]/s);
});

test('the news of a member that --max-turns stopped does not start its lead again', async () => {
  const { session, member, leadRequests } = await spendingTeam({ maxTurns: 2 }, true);
  expect(JSON.stringify(member)).toContain('stopped at --max-turns');
  expect([leadRequests, session.all('run-end').length]).toEqual([2, 1]);
});
