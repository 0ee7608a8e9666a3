import { expect, test } from 'vitest';
import { planSessionTakeover } from '../../../src/session/takeover/plan.ts';
import { manualLaunch, prepareLaunch } from '../../../src/session/takeover/prepare.ts';

test('a Hermes session is resumed in the profile that holds it', async () => {
  const session = { agent: 'hermes', id: 'abc', workspace: '/shop', resumable: true };
  const plan = planSessionTakeover(session, [session], '/');
  const history = { read: async () => ({ location: '/me/.hermes/profiles/work/state.db' }) };
  expect(await prepareLaunch(plan, { history })).toEqual({
    command: 'hermes',
    args: ['--resume', 'abc'],
    cwd: '/shop',
    env: { HERMES_HOME: '/me/.hermes/profiles/work' },
  });
  expect(manualLaunch(plan).command).toBe('baton');
});
