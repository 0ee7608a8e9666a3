import { setTimeout as sleep } from 'node:timers/promises';
import { type IPty, spawn } from 'node-pty';
import { messageOf } from '../../src/system/errors.ts';
import { signal } from '../soak/processes.ts';
import type { Contender } from './contenders.ts';
import { COLUMNS, Emulator, ROWS } from './emulator.ts';
import type { Sample } from './report.ts';
import { familyOf } from './usage.ts';

const PATIENCE_MS = 60_000;
/** Turns the kernel's echo off, so that only the agent can show a key, and waits to be told to start it. */
const LAUNCHER = 'stty -echo; printf "\\r"; read _; exec "$@"';

/** One agent in one pseudo-terminal. Times are by `performance.now()`. */
export class Pane {
  bytes = 0;
  startedAt = NaN;
  readonly screen = new Emulator(
    (text) => this.type(text),
    (at) => this.#look(at),
  );
  readonly #pty: IPty;
  readonly #watchers = new Set<(screen: string, at: number) => void>();
  readonly #exited: Promise<unknown>;
  #hasExited = false;

  constructor({ command, temp }: Contender, args: string[]) {
    const options = { cols: COLUMNS, rows: ROWS, cwd: temp.workspace, env: temp.env, name: temp.env.TERM };
    this.#pty = spawn('/bin/sh', ['-c', LAUNCHER, 'sh', ...command, ...args], options);
    this.#exited = new Promise((resolve) => this.#pty.onExit(() => resolve((this.#hasExited = true))));
    this.#pty.onData((data) => {
      this.bytes += Buffer.byteLength(data);
      this.screen.write(data);
    });
  }

  get pid(): number {
    return this.#pty.pid;
  }

  async launch(): Promise<void> {
    await this.shown(() => this.bytes > 0);
    this.startedAt = performance.now();
    this.type('\n');
  }

  type(text: string): void {
    if (text && !this.#hasExited) this.#pty.write(text);
  }

  /** Resolves to when the screen first showed a text or met a condition. */
  shown(wanted: string | ((screen: string) => boolean)): Promise<number> {
    const holds = typeof wanted === 'string' ? (screen: string) => screen.includes(wanted) : wanted;
    if (holds(this.screen.text())) return Promise.resolve(performance.now());
    const seen = new Promise<number>((resolve, reject) => {
      const giveUp = (): void => reject(new Error(`never shown: ${wanted}`));
      const timer = setTimeout(giveUp, PATIENCE_MS);
      void this.#exited.then(giveUp);
      const watch = (screen: string, at: number): void => {
        if (!holds(screen)) return;
        clearTimeout(timer);
        this.#watchers.delete(watch);
        resolve(at);
      };
      this.#watchers.add(watch);
    });
    // A step that fails leaves its other waits behind.
    seen.catch(() => {});
    return seen;
  }

  /** Asks first: after a SIGKILL, Claude Code's next launch falls back to another renderer. */
  async close(): Promise<void> {
    const family = familyOf(this.pid);
    if (!this.#hasExited) this.#pty.kill('SIGTERM');
    await Promise.race([this.#exited, sleep(2000)]);
    for (const pid of family) signal(pid, 'SIGKILL');
    await this.#exited;
  }

  #look(at: number): void {
    if (this.#watchers.size === 0) return;
    const screen = this.screen.text();
    for (const watch of this.#watchers) watch(screen, at);
  }
}

/** A run that fails is reported with its screen, and counted. */
export async function withPane(
  contender: Contender,
  args: string[],
  measure: (pane: Pane) => Promise<Sample>,
): Promise<Sample> {
  const pane = new Pane(contender, args);
  try {
    await pane.launch();
    return await measure(pane);
  } catch (error) {
    console.error(`${contender.name}: ${messageOf(error)}\n${pane.screen.text().trimEnd()}`);
    process.exitCode = 1;
    return { failed: 1 };
  } finally {
    await pane.close();
  }
}
