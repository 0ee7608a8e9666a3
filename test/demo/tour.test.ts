import { readdirSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { createSandbox } from '../support/sandbox.ts';
import { openTerminal } from '../support/terminal.ts';

test('a newcomer who types what the demo says reaches its end, and nothing is left behind', async () => {
  const sandbox = createSandbox();
  // An agent that cannot start gets the demo's stand-in, whatever this machine has installed.
  for (const agent of ['claude', 'codex']) sandbox.standIn(agent, 'process.exit(1)');
  const terminal = openTerminal(sandbox, [], {
    cwd: fileURLToPath(new URL('../..', import.meta.url)),
    env: { TMPDIR: sandbox.workspace, TSX_DISABLE_CACHE: '1' },
    program: { command: process.execPath, args: ['--import', 'tsx', 'demo/main.ts'] },
  });
  async function follow(instruction: string) {
    await terminal.waitFor(`type: ${instruction}`);
    await terminal.submit(instruction);
  }

  await terminal.waitFor('scripted-demo');
  await follow('fix the cart total');
  for (const question of ['Edit src/cart.js', 'Write check.js', 'Run this command?']) {
    await terminal.waitFor(question);
    // A question ignores keys that were typed before it could be read.
    await expect
      .poll(() => (terminal.screen().includes(question) ? terminal.press('enter') : 'answered'), {
        interval: 1000,
      })
      .toBe('answered');
  }
  await terminal.waitFor('Fixed.');
  await follow('sum up the README');
  await terminal.waitFor(/daily limit[^]*local takes over/);
  await follow('review shipping in the background');
  await follow('what is left to do?');
  await follow('have a team look for edge cases');
  await terminal.waitFor(/cart +baton +working/);
  await terminal.waitFor('cart → lead: An item with no quantity');
  await terminal.waitFor('team edges · tasks 2/2 · 2 idle');
  await follow('/find-sessions voucher');
  await terminal.waitFor('Why does the cart total');
  terminal.press('enter');
  await terminal.waitFor('Press Enter to return to baton');
  terminal.press('enter');
  await terminal.waitFor(/Took over[^]*scripted-(demo|local)/);
  await terminal.submit('run the slow check');
  await follow('/detach');
  await terminal.waitFor(/To come back: baton attach \w{8}[^]*Last step/);
  terminal.press('enter');
  await terminal.waitFor(/1 needs you[^]*node check.js --slow[^]*space answer/);
  terminal.type(' ');
  await terminal.waitFor('enter to confirm');
  terminal.press('enter');
  await terminal.waitFor('no terminal of its own');
  terminal.press('enter');
  await terminal.waitFor(/no terminal of its own[^]*Ask anything[^]*scripted-(demo|local)/);
  await terminal.submit('/quit');

  expect((await terminal.exited).exitCode).toBe(0);
  expect(readdirSync(sandbox.workspace)).toEqual([]);
});
