import { existsSync, mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { selfCommand } from '../../../src/system/program.ts';
import { createSandbox } from '../../support/sandbox.ts';
import { openTerminal } from '../../support/terminal.ts';

const SHELLS = {
  bash: { args: ['--norc'], setUp: `eval "$(baton init bash)"; PS1='rea''dy> '` },
  zsh: { args: ['-f'], setUp: `eval "$(baton init zsh)"; PS1='rea''dy> '` },
  fish: {
    args: ['--no-config'],
    setUp: `baton init fish | source; function fish_prompt; echo 'rea''dy> '; end`,
  },
};

describe.for(Object.entries(SHELLS))('in %s', ([shell, { args, setUp }]) => {
  const command = ['/bin', '/usr/bin'].map((folder) => join(folder, shell)).find(existsSync);

  async function openShell(sandbox = createSandbox()) {
    symlinkSync(selfCommand().args[0], join(sandbox.env.PATH.split(':')[0], 'baton'));
    mkdirSync(join(sandbox.workspace, 'orders'));
    const terminal = openTerminal(sandbox, [], { program: { command, args }, columns: 120 });
    terminal.type(`${setUp}\r`);
    await terminal.waitFor('ready>');
    return terminal;
  }

  test.skipIf(!command)('Tab completes commands, flags, their values and folders', async () => {
    const terminal = await openShell();
    for (const [typed, completed] of [
      ['takeo', 'takeover'],
      ['find --no-r', 'find --no-refresh'],
      ['run --agent cod', 'run --agent codex'],
      ['--approval=ed', '--approval=edits'],
      ['init z', 'init zsh'],
      ['find --workspace or', 'find --workspace orders/'],
    ]) {
      // Cleared first: a key that is still being written when the test ends would fail.
      terminal.press('ctrl+u');
      terminal.type(`baton ${typed}\t`);
      await terminal.waitFor(`ready> baton ${completed}`, 10_000);
    }
  });

  test.skipIf(!command)('Ctrl+Space makes the line a draft, runs none of it, and gives it back', async () => {
    const sandbox = createSandbox();
    const model = await sandbox.useModel(() => ({ text: 'Seen.' }));
    const terminal = await openShell(sandbox);
    const line = `--why "it's" $(touch ran) \`touch ran\`;`;
    terminal.type(line);
    await terminal.waitFor(line);
    terminal.type('\0');
    await terminal.waitFor('scripted');
    expect(model.requests).toEqual([]);
    terminal.press('enter');
    await terminal.waitFor('Seen.');
    expect(model.requests[0].messages.at(-1).text).toContain(line);
    await terminal.submit('/quit');
    await terminal.waitFor((screen) => screen.endsWith(`ready> ${line}`));
    expect(existsSync(join(sandbox.workspace, 'ran'))).toBe(false);
  });
});

test('another shell is refused, with the choices', async () => {
  expect(await createSandbox().run(['init', 'csh'])).toMatchObject({
    exitCode: 2,
    stdout: '',
    stderr: expect.stringContaining('bash, zsh, fish'),
  });
});

test('the commands offered are those in the help, and none is offered inside a prompt', async () => {
  const sandbox = createSandbox();
  const offered = async (...words) =>
    (await sandbox.run(['__complete', '--', ...words])).stdout.match(/^\S+(?=\t)/gm);
  const { stdout: help } = await sandbox.run(['--help']);
  expect(await offered('')).toEqual(help.split('Commands:')[1].match(/(?<=^ {2})\S+/gm));
  expect(await offered('fix', '')).toBeNull();
});
