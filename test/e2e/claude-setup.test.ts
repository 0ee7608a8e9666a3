import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { locatePaths } from '../../src/config/paths.ts';
import { PNG } from '../support/images.ts';
import { createSandbox } from '../support/sandbox.ts';
import { call, inTurn } from '../support/script.ts';
import { openTerminal } from '../support/terminal.ts';

function withSettings(settings) {
  const sandbox = createSandbox();
  sandbox.write(join(sandbox.home, '.claude/settings.json'), JSON.stringify(settings));
  return { sandbox, has: (name) => existsSync(join(sandbox.workspace, name)) };
}

const SETUP = {
  permissions: { allow: ['Bash(touch:*)'] },
  hooks: { UserPromptSubmit: [{ hooks: [{ type: 'command', command: 'touch hooked' }] }] },
  statusLine: {},
};

test('one yes turns the set-up on at once, is saved, and can be taken back', async () => {
  const { sandbox, has } = withSettings(SETUP);
  const { configFile } = locatePaths(sandbox.env);
  await sandbox.useModel(inTurn(call('bash', { command: 'touch allowed' }), 'Finished.'));
  const terminal = openTerminal(sandbox);
  const say = async (text) => {
    terminal.type(text);
    await terminal.waitFor(`› ${text}`);
    terminal.press('enter');
  };
  // An approval ignores keys for a moment after it appears.
  const confirm = (result) =>
    expect
      .poll(
        () => {
          if (terminal.screen().includes('Yes, use it')) terminal.press('enter');
          return readFileSync(configFile, 'utf8');
        },
        { interval: 2000, timeout: 15_000 },
      )
      .toContain(result);

  await terminal.waitFor('UserPromptSubmit: touch hooked');
  await confirm('claude_setup: true');
  await terminal.waitFor('That set-up is in use');
  await say('go');
  await terminal.waitFor('Finished.');
  expect([has('hooked'), has('allowed')]).toEqual([true, true]);

  await say('/claude-setup');
  await terminal.waitFor('You use it now');
  terminal.press('down');
  await terminal.waitFor(/› \d\. No/);
  await confirm('claude_setup: false');
});

test('a run never asks and says how to turn it on, and the doctor says what was skipped', async () => {
  const { sandbox, has } = withSettings(SETUP);
  await sandbox.useModel(inTurn(call('bash', { command: 'touch allowed' }), 'ok'));
  const { stderr } = await sandbox.run(['run', 'go']);
  expect(String(stderr).match(/claude_setup: true/g)).toHaveLength(1);
  expect([has('hooked'), has('allowed')]).toEqual([false, false]);
  const { stdout } = await sandbox.run(['doctor']);
  expect(stdout).toContain('~/.claude/settings.json: skipped 1 allow rule, 1 hook');
  expect(stdout).toContain('skipped statusLine');
});

test('an ask rule holds for a sub-agent in auto mode', async () => {
  const { sandbox, has } = withSettings({ permissions: { ask: ['Bash(touch asked)'] } });
  const child = inTurn(
    call('bash', { command: 'touch free' }),
    call('bash', { command: 'touch asked' }),
    'ok',
  );
  const parent = inTurn(call('agent_spawn', { task: 'CHILD' }), 'ok', 'ok');
  await sandbox.useModel((request) => (request.messages[0].text.includes('CHILD') ? child : parent)(request));
  await sandbox.run(['run', '--yolo', 'go']);
  expect([has('free'), has('asked')]).toEqual([true, false]);
});

test.each(['deny', 'ask'])('an image under a %s rule is not sent', async (kind) => {
  const { sandbox } = withSettings({ permissions: { [kind]: ['Read(shot.png)'] } });
  sandbox.write('shot.png', PNG);
  const model = await sandbox.useModel(inTurn('ok'));
  const { stderr } = await sandbox.run(['run', 'look at @shot.png']);
  expect(stderr).toContain('shot.png cannot be attached');
  expect(model.requests).toEqual([]);
});
