import { join } from 'node:path';
import { expect, test } from 'vitest';
import { selfCommand } from '../../src/system/program.ts';
import { createSandbox } from '../support/sandbox.ts';
import { occurrences } from '../support/script.ts';
import { openTerminal } from '../support/terminal.ts';

/** Tells the test which process baton is, and lets it cause an uncaught exception there. */
const PRELOAD = `
if (process.stdin.isTTY) require('node:fs').writeFileSync('pid', String(process.pid));
process.on('SIGUSR2', () => { throw new Error('out of the blue'); });
`;
/** How each mode is turned on and off: the hidden cursor, bracketed paste, and the two keyboard modes. */
const MODES = [
  ['\x1b[?25l', '\x1b[?25h'],
  ['\x1b[?2004h', '\x1b[?2004l'],
  ['\x1b[>5u', '\x1b[<u'],
  ['\x1b[>4;2m', '\x1b[>4m'],
];

async function withModel() {
  const sandbox = createSandbox();
  await sandbox.useModel(() => ({ text: 'The answer.' }));
  return sandbox;
}

/** Under a shell that has job control, and that sets no modes of its own. */
async function startInShell(env = {}) {
  const sandbox = await withModel();
  sandbox.write('preload.cjs', PRELOAD);
  const NODE_OPTIONS = `--require ${join(sandbox.workspace, 'preload.cjs')}`;
  const terminal = openTerminal(sandbox, [], {
    program: { command: 'bash', args: ['--norc', '--noediting'] },
    env: { PS1: 'shell> ', NODE_OPTIONS, ...env },
  });
  const { command, args } = selfCommand();
  terminal.type(`${[command, ...args].map((word) => `'${word}'`).join(' ')}\r`);
  await terminal.waitFor('scripted');
  return { terminal, pid: Number(sandbox.read('pid')) };
}

async function expectRestored(terminal) {
  await terminal.waitFor(/shell>$/);
  const raw = terminal.raw();
  for (const [on, off] of MODES)
    expect(raw.lastIndexOf(off), JSON.stringify(off)).toBeGreaterThan(raw.lastIndexOf(on));
  expect(occurrences(raw, '\x1b[<u')).toBe(occurrences(raw, '\x1b[>5u'));
  terminal.type('stty -a\r');
  const settings = await terminal.waitFor(/icanon[^]*shell>$/);
  expect(settings).not.toMatch(/-(echo|icanon)\s/);
  expect(settings).not.toContain('Ask anything');
}

test('SIGTERM leaves the terminal as it was', async () => {
  const { terminal, pid } = await startInShell();
  process.kill(pid, 'SIGTERM');
  await expectRestored(terminal);
});

test('an uncaught exception leaves the terminal as it was, and is named', async () => {
  const { terminal, pid } = await startInShell();
  process.kill(pid, 'SIGUSR2');
  await terminal.waitFor('baton: out of the blue');
  await expectRestored(terminal);
});

test('Ctrl+Z gives the terminal back, and fg finds the draft at the new width, even with CI set', async () => {
  const { terminal } = await startInShell({ CI: 'true' });
  terminal.type('my draft');
  await terminal.waitFor('› my draft');
  terminal.press('ctrl+z');
  await expectRestored(terminal);
  terminal.resize(60, 24);
  terminal.type('fg\r');
  await terminal.waitFor(/^─{60}\n› my draft\n─{60}$/m);
  terminal.press('ctrl+u');
  await terminal.submit('/quit');
  await expectRestored(terminal);
});

test('with TERM=dumb it runs a prompt as plain text, and without one says why it cannot start', async () => {
  const sandbox = await withModel();
  const prompted = openTerminal(sandbox, ['a question'], { env: { TERM: 'dumb' } });
  const bare = openTerminal(sandbox, [], { env: { TERM: 'dumb' } });
  expect((await prompted.exited).exitCode).toBe(0);
  expect(prompted.raw()).toContain('The answer.');
  expect(prompted.raw()).not.toContain('\x1b');
  expect((await bare.exited).exitCode).toBe(2);
  expect(bare.raw()).toContain('TERM=dumb');
});

test('every usage error starts with the name of the program', async () => {
  const sandbox = createSandbox();
  const [bare, mistyped] = await Promise.all([sandbox.run([]), sandbox.run(['mcp', 'list', '--jsno'])]);
  expect(bare).toMatchObject({
    exitCode: 2,
    stderr: expect.stringMatching(/^baton: The input is not a terminal/),
  });
  expect(mistyped).toMatchObject({
    exitCode: 2,
    stderr: expect.stringMatching(/^baton: unknown option.*\n/),
  });
});
