import { expect, test } from 'vitest';
import { ID, withClaude } from '../../session/takeover/stand-in.ts';
import { call } from '../../support/script.ts';
import { openTerminal } from '../../support/terminal.ts';

test("passes on the agent's exit code", async () => {
  const { sandbox, folder, runs } = withClaude('process.exit(7)');
  expect((await sandbox.run(['takeover', 'claude:aaaa'])).exitCode).toBe(7);
  expect(runs()).toEqual([[folder, '--resume', ID]]);
});

test('--print runs nothing, and needs no agent installed', async () => {
  const { sandbox, folder, runs } = withClaude();
  const print = async (...flags) =>
    JSON.parse((await sandbox.run(['takeover', 'aaaa', '--print', ...flags])).stdout);
  expect(await print()).toEqual({ command: 'claude', args: ['--resume', ID], cwd: folder });
  expect(await print('--with', 'codex')).toEqual({
    command: 'baton',
    args: ['takeover', `claude:${ID}`, '--with', 'codex', '--workspace', folder],
    cwd: folder,
  });
  expect(runs()).toEqual([]);
});

test('refuses a session that is open elsewhere, and names the flags that go on', async () => {
  const { sandbox, openIn, runs } = withClaude();
  openIn(process.pid);
  expect(await sandbox.run(['takeover', 'claude:aaaa'])).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining('--fork'),
  });
  expect(runs()).toEqual([]);
  expect((await sandbox.run(['takeover', 'claude:aaaa', '--force'])).exitCode).toBe(0);
});

test.each([
  ['shift; exec "$@"', 0, 'a new term window'],
  ['exit 4', 1, 'exited with code 4'],
])('--terminal with a terminal program that does `%s`', async (program, exitCode, message) => {
  const { sandbox, folder, runs } = withClaude();
  const env = { TERMINAL: sandbox.standIn('term', `#!/bin/sh\n${program}`) };
  const result = await sandbox.run(['takeover', 'claude:aaaa', '--terminal'], { env });
  expect(result).toMatchObject({ exitCode, stderr: expect.stringContaining(message) });
  await expect.poll(runs).toEqual(exitCode ? [] : [[folder, '--resume', ID]]);
});

test('the agent gets every key while baton draws nothing, and input works after it fails', async () => {
  const { sandbox } = withClaude(`
    let keys = '';
    process.stdin.setRawMode(true).on('data', (data) => {
      if ((keys += data).length >= 100) process.stdout.write('[' + keys + ']', () => process.exit(3));
    });
    process.stdout.write('READY');`);
  await sandbox.useModel(() => ({ text: 'ok' }));
  const terminal = openTerminal(sandbox);
  const keys = '0123456789'.repeat(10);
  await terminal.waitFor('scripted');
  terminal.type('/takeover claude:aaaa');
  await terminal.waitFor('claude:aaaa');
  terminal.press('enter');
  await terminal.waitFor('READY');
  terminal.type(keys);
  await terminal.waitFor(/code\s+3/);
  expect(terminal.raw()).toContain(`READY[${keys}]`);
  terminal.type('still here');
  await terminal.waitFor('› still here');
});

test.each(['/takeover claude:aaaa', 'open it'])(
  'SIGTERM ends baton while an agent has the terminal through "%s"',
  async (typed) => {
    const { sandbox } = withClaude("console.log('READY'); process.stdin.resume()");
    await sandbox.useModel(() => call('session_takeover', { agent: 'claude', session_id: ID }));
    const terminal = openTerminal(sandbox, [typed]);
    if (typed === 'open it') {
      await terminal.waitFor('Take it over');
      // An approval ignores keys at first.
      await expect
        .poll(() => (terminal.press('enter'), terminal.screen()), { interval: 1200 })
        .toContain('READY');
    }
    await terminal.waitFor('READY');
    process.kill(terminal.pid, 'SIGTERM');
    expect((await terminal.exited).exitCode).toBe(143);
  },
);
