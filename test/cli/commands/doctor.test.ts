import { expect, test } from 'vitest';
import { examine } from '../../../src/cli/commands/doctor/agents.ts';
import { locatePaths } from '../../../src/config/paths.ts';
import { createSandbox } from '../../support/sandbox.ts';

test('doctor names the source of each setting and shows no key', async () => {
  const sandbox = createSandbox();
  await sandbox.useModel(() => ({ text: 'OK' }));
  const { exitCode, stdout } = await sandbox.run(['doctor'], {
    env: { BATON_API_KEY: 'hunter-two', PATH: sandbox.workspace },
  });
  expect(stdout).toMatch(
    /model: scripted \(environment\)[^]*answers[^]*Not installed: Claude Code, Codex[^]*0 sessions/,
  );
  expect(stdout).not.toContain('hunter-two');
  expect(exitCode).toBe(0);
});

test('doctor reports settings that do not load, and still runs the other checks', async () => {
  const sandbox = createSandbox();
  const env = { BATON_BASE_URL: 'nowhere', PATH: sandbox.workspace };
  const { exitCode, stdout } = await sandbox.run(['doctor', '--json'], { env });
  const { ok, checks } = JSON.parse(stdout);
  expect([exitCode, ok]).toEqual([1, false]);
  expect(checks[0].findings).toEqual([
    { status: 'problem', text: expect.stringContaining('BATON_BASE_URL') },
  ]);
  expect(checks[2].findings[0].text).toMatch(/^Claude Code is not installed: npm/);
  expect(checks.find(({ name }) => name === 'Index').findings[0].status).toBe('ok');
});

test.each([
  ['claude', 'note'],
  ['baton', 'problem'],
])('with %s as the agent, having no model is a %s', async (agent, status) => {
  const sandbox = createSandbox();
  sandbox.write(locatePaths(sandbox.env).configFile, `agent: ${agent}\n`);
  const { stdout } = await sandbox.run(['doctor', '--json'], { env: { PATH: sandbox.workspace } });
  expect(JSON.parse(stdout).checks[1]).toMatchObject({ name: 'Model', findings: [{ status }] });
});

test.each([
  ['slow', 'setInterval(() => {}, 1000)', 200, 'note', /installed, but .* took over/],
  ['broken', 'throw new Error("no binding")', undefined, 'problem', /Install it again.*\nError: no binding/],
])('doctor says that a %s agent is that', async (_, source, timeout, status, text) => {
  const sandbox = createSandbox();
  sandbox.standIn('codex', source);
  const agent = { name: 'codex', label: 'Codex', command: 'codex', install: 'npm i' };
  expect(await examine(agent, sandbox.env, timeout)).toEqual({ status, text: expect.stringMatching(text) });
});
