import { setTimeout as sleep } from 'node:timers/promises';
import xterm from '@xterm/headless';
import { spawn } from 'node-pty';
import { onTestFinished } from 'vitest';
import { selfCommand } from '../../src/system/program.ts';
import type { Sandbox } from './sandbox.ts';

const WAIT_MS = 45_000;

const KEYS = {
  enter: '\r',
  tab: '\t',
  'shift+tab': '\x1b[Z',
  escape: '\x1b',
  backspace: '\x7f',
  delete: '\x1b[3~',
  up: '\x1b[A',
  down: '\x1b[B',
  right: '\x1b[C',
  left: '\x1b[D',
  home: '\x1b[H',
  end: '\x1b[F',
  pageup: '\x1b[5~',
  pagedown: '\x1b[6~',
};

export type Key = keyof typeof KEYS | `ctrl+${string}` | `alt+${string}`;
export type Terminal = ReturnType<typeof openTerminal>;
type Condition = string | RegExp | ((screen: string) => unknown);

interface TerminalOptions {
  columns?: number;
  rows?: number;
  cwd?: string;
  env?: Record<string, string>;
  /** What to run in place of the built baton. */
  program?: { command: string; args: string[] };
}

function bytesOf(key: string): string {
  if (key.startsWith('ctrl+')) return String.fromCharCode(key.charCodeAt('ctrl+'.length) & 0x1f);
  if (key.startsWith('alt+')) return `\x1b${bytesOf(key.slice('alt+'.length))}`;
  const bytes = key.length === 1 ? key : KEYS[key];
  if (!bytes) throw new Error(`unknown key: ${key}`);
  return bytes;
}

/** Runs the built baton in a pseudo-terminal that feeds an emulated screen, until the test ends. */
export function openTerminal(sandbox: Sandbox, args: string[] = [], options: TerminalOptions = {}) {
  const { columns: cols = 80, rows = 24, cwd = sandbox.workspace, program = selfCommand() } = options;
  const env = { ...sandbox.env, ...options.env };
  const emulator = new xterm.Terminal({ cols, rows, scrollback: 100_000, allowProposedApi: true });
  const pty = spawn(program.command, [...program.args, ...args], { cols, rows, cwd, env, name: env.TERM });

  let output = '';
  let hasExited = false;
  pty.onData((data) => {
    output += data;
    emulator.write(data);
  });
  // The emulator answers queries, such as for the cursor's position, as a real terminal does.
  emulator.onData((data) => hasExited || pty.write(data));

  /** Settles once the last output is on the screen. */
  const exited = new Promise<{ exitCode: number; signal?: number }>((resolve) => {
    pty.onExit((status) => {
      hasExited = true;
      emulator.write('', () => resolve(status));
    });
  });

  onTestFinished(async () => {
    if (hasExited) return;
    pty.kill('SIGHUP');
    const lastResort = setTimeout(() => pty.kill('SIGKILL'), 5000);
    await exited;
    clearTimeout(lastResort);
  });

  function linesFrom(first: number) {
    const buffer = emulator.buffer.active;
    const line = (_, offset: number) =>
      buffer
        .getLine(first + offset)
        ?.translateToString()
        .trimEnd();
    return Array.from({ length: buffer.length - first }, line)
      .join('\n')
      .trimEnd();
  }
  const screen = () => linesFrom(emulator.buffer.active.baseY);
  const scrollback = () => linesFrom(0);

  function holds(condition: Condition) {
    if (typeof condition === 'function') return condition(screen());
    return typeof condition === 'string' ? screen().includes(condition) : screen().search(condition) >= 0;
  }

  /** Waits until the visible screen shows a text or satisfies a predicate, and returns that screen. */
  async function waitFor(condition: Condition, timeoutMs = WAIT_MS) {
    const deadline = Date.now() + timeoutMs;
    for (;;) {
      const isLastLook = hasExited || Date.now() > deadline;
      await new Promise<void>((drawn) => emulator.write('', drawn));
      if (await holds(condition)) return screen();
      if (isLastLook) {
        const reason = hasExited ? 'The program exited' : 'Timed out';
        throw new Error(`${reason} while waiting for: ${condition}\n${'─'.repeat(cols)}\n${scrollback()}`);
      }
      await sleep(10);
    }
  }

  const type = (text: string) => pty.write(text);
  const press = (...keys: Key[]) => keys.forEach((key) => pty.write(bytesOf(key)));

  return {
    pid: pty.pid,
    exited,
    type,
    press,
    waitFor,
    /** The visible rows. */
    screen,
    /** Everything that scrolled off, then the visible rows. */
    scrollback,
    /** Every byte that the program wrote, escape sequences included. */
    raw: () => output,
    kill: (signal: NodeJS.Signals) => pty.kill(signal),

    /** Types a line, sees it echoed, then presses Enter: sent together, they would look like a paste. */
    async submit(text: string) {
      const echoes = (shown: string) =>
        shown.replace(/\s/g, '').split(text.replace(/\s/g, '').slice(-20)).length;
      const before = echoes(scrollback());
      type(text);
      await waitFor(() => echoes(scrollback()) > before);
      press('enter');
    },

    paste(text: string) {
      const sent = text.replaceAll('\n', '\r');
      pty.write(emulator.modes.bracketedPasteMode ? `\x1b[200~${sent}\x1b[201~` : sent);
    },

    resize(newColumns: number, newRows: number) {
      emulator.resize(newColumns, newRows);
      pty.resize(newColumns, newRows);
    },
  };
}
