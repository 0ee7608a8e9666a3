import { Console } from 'node:console';
import { PassThrough, Writable } from 'node:stream';
import xterm from '@xterm/headless';
import { expect, onTestFinished, vi } from 'vitest';
import { BarePasteDetector } from '../../src/tui/input/bare-paste.ts';
import { runTui } from '../../src/tui/run.tsx';

// Ink redirects the console with this constructor, which Vitest's console lacks.
Object.assign(console, { Console });

export const INFO = {
  id: 's',
  title: '',
  workspace: '/shop',
  agent: 'baton',
  model: 'm1',
  approval: 'prompt',
};
export const KEYS = {
  enter: '\r',
  tab: '\t',
  esc: '\x1b[27u',
  up: '\x1b[A',
  shiftUp: '\x1b[1;2A',
  backspace: '\x7f',
  pageUp: '\x1b[5~',
  ctrlB: '\x02',
  ctrlO: '\x0f',
  ctrlT: '\x14',
  shiftTab: '\x1b[Z',
  ctrlX: '\x18',
  down: '\x1b[B',
  pageDown: '\x1b[6~',
  ctrlC: '\x03',
};

let nextId = 0;
export function item(fields) {
  return { type: 'item', item: { id: `i${nextId++}`, at: 0, ...fields } };
}

/** The interface on an emulated terminal, in front of an agent that the test plays. */
export function startTui({
  columns = 80,
  rows = 24,
  opening = undefined,
  history = undefined,
  prompt = undefined,
  services = {},
  snapshot = undefined,
  sessions = {},
  options = {},
} = {}) {
  // These tests press keys faster than anyone can, which would pass for a paste.
  vi.spyOn(BarePasteDetector.prototype, 'push').mockImplementation((keys) => keys);
  const emulator = new xterm.Terminal({ cols: columns, rows, allowProposedApi: true, convertEol: true });
  const stdin = Object.assign(new PassThrough(), { isTTY: true, isRaw: false });
  Object.assign(stdin, { setRawMode: (raw) => (stdin.isRaw = raw) });
  const write = (chunk, _encoding, done) => {
    tui.written += chunk;
    emulator.write(chunk);
    done();
  };
  const stdout = Object.assign(new Writable({ write }), { isTTY: true, columns, rows });
  const opened = Promise.withResolvers();

  const tui = {
    stdin,
    emulator,
    written: '',
    sent: [],
    closed: false,
    /** Each session that the screen went to, how it left the last, and what it is then told. */
    targets: [],
    left: undefined,
    departure: undefined,
    /** What runs in place of a program that the session asks for. */
    runLaunch: undefined,
    emit: undefined,
    exit: undefined,
    opened: opened.promise,
    type: (text) => stdin.write(text),
    /** Scrollback and window, once everything written so far is drawn. */
    async text() {
      await new Promise((resolve) => setImmediate(() => emulator.write('', resolve)));
      const buffer = emulator.buffer.active;
      const lines = Array.from({ length: buffer.length }, (_, y) =>
        buffer.getLine(y).translateToString(true),
      );
      return lines
        .map((line) => line.trimEnd())
        .join('\n')
        .trimEnd();
    },
    shows: (text) => expect.poll(tui.text).toContain(text),
    count: async (text) => (await tui.text()).split(text).length - 1,
    async resize(newColumns, newRows) {
      await tui.text();
      emulator.resize(newColumns, newRows);
      Object.assign(stdout, { columns: newColumns, rows: newRows }).emit('resize');
    },
  };

  tui.exit = runTui({
    streams: { stdin, stdout },
    prompt,
    openServices: async () => ({
      loadPrompts: async () => [],
      savePrompt: async () => {},
      findPaths: async () => [],
      close: async () => {},
      ...services,
    }),
    openHistory: async () => history,
    installedAgents: async () => ['baton', 'claude', 'codex'],
    runLaunch: (...args) => tui.runLaunch(...args),
    answeringAgents: async () => ['baton', 'claude'],
    target: { flags: {} },
    ...options,
    async openSessions() {
      await opening;
      return {
        watch: () => () => {},
        cutOff: async () => [],
        machines: async () => [],
        ...sessions,
        link(target, emit, { terminal } = {}) {
          if (!terminal) return sessions.link(target, emit);
          tui.targets.push(target);
          Object.assign(tui, { emit: (...events) => events.forEach((event) => emit(event)) });
          emit(snapshot ?? { type: 'session', info: INFO, items: [], earlier: 0 });
          emit({ type: 'commands', commands: [{ name: 'rename', argument: '<title>', summary: 'Name it' }] });
          setImmediate(opened.resolve);
          return {
            send: (command) => tui.sent.push(command),
            goTo: (next) => tui.targets.push(next),
            async leave(how) {
              Object.assign(tui, { closed: true, left: how });
              return tui.departure;
            },
          };
        },
      };
    },
  });
  onTestFinished(async () => {
    stdin.emit('end');
    await tui.exit.catch(() => {});
  });
  return tui;
}

export async function openTui(options) {
  const tui = startTui(options);
  await tui.opened;
  return tui;
}
