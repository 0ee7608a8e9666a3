import { type ChildProcessByStdio, spawn } from 'node:child_process';
import { once } from 'node:events';
import type { Readable, Writable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Command } from '../src/protocol/command.ts';
import { splitLines } from '../src/system/lines.ts';
import { selfCommand } from '../src/system/program.ts';
import type { TempHome } from '../test/support/temp-home.ts';

/** The built program under `baton rpc --yolo`. */
export abstract class RpcProcess {
  readonly process: ChildProcessByStdio<Writable, Readable, null>;
  readonly ended: Promise<unknown>;
  readonly #patienceMs: number;

  constructor({ workspace: cwd, env }: TempHome, flags: string[], patienceMs: number) {
    const { command, args } = selfCommand();
    this.#patienceMs = patienceMs;
    this.process = spawn(command, [...args, 'rpc', '--yolo', ...flags], {
      cwd,
      env,
      stdio: ['pipe', 'pipe', 'inherit'],
    });
    this.ended = Promise.all([once(this.process, 'exit'), this.#listen()]);
  }

  async until(what: string, condition: () => boolean): Promise<void> {
    for (const deadline = Date.now() + this.#patienceMs; !condition(); await sleep(10)) {
      if (this.process.exitCode !== null) throw new Error(`baton exited before ${what}`);
      if (Date.now() > deadline) throw new Error(`timed out before ${what}: ${JSON.stringify(this.state)}`);
    }
  }

  /** What to show when a wait times out. */
  protected abstract get state(): unknown;

  protected abstract hear(line: string): void;

  protected send(command: Command): void {
    this.process.stdin.write(`${JSON.stringify(command)}\n`);
  }

  async #listen(): Promise<void> {
    for await (const line of splitLines(this.process.stdout)) this.hear(line);
  }
}
