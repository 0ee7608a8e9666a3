import { type ChildProcessByStdio, spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import type { Readable, Writable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { selfCommand } from '../../src/system/program.ts';
import type { AgentEvent } from '../../src/protocol/event.ts';
import { splitLines } from '../../src/protocol/lines.ts';
import type { TeamSnapshot } from '../../src/protocol/team.ts';
import type { TempHome } from '../../test/support/temp-home.ts';
import { descendantsOf } from '../soak/processes.ts';

const PATIENCE_MS = 60_000;

/** The built program under `baton rpc`, leading a team. */
export class Lead {
  team: TeamSnapshot | undefined;
  #idle = false;
  readonly #process: ChildProcessByStdio<Writable, Readable, null>;
  readonly #ended: Promise<unknown>;

  constructor({ workspace: cwd, env }: TempHome) {
    const { command, args } = selfCommand();
    this.#process = spawn(command, [...args, 'rpc', '--yolo'], {
      cwd,
      env,
      stdio: ['pipe', 'pipe', 'inherit'],
    });
    this.#ended = Promise.all([once(this.#process, 'exit'), this.#listen()]);
  }

  get pid(): number {
    return this.#process.pid ?? NaN;
  }

  get atRest(): boolean {
    return (
      this.#idle && !!this.team?.members.every(({ state }) => state !== 'working' && state !== 'starting')
    );
  }

  workerPids(): number[] {
    return descendantsOf(this.pid)
      .filter(({ name }) => /^(node|baton|MainThread)/.test(name))
      .map(({ pid }) => pid);
  }

  say(text: string): void {
    this.#idle = false;
    this.#process.stdin.write(`${JSON.stringify({ type: 'send', message: { id: randomUUID(), text } })}\n`);
  }

  async until(what: string, condition: () => boolean): Promise<void> {
    for (const deadline = Date.now() + PATIENCE_MS; !condition(); await sleep(10)) {
      if (this.#process.exitCode !== null) throw new Error(`baton exited before ${what}`);
      if (Date.now() > deadline)
        throw new Error(`timed out before ${what}: ${JSON.stringify(this.team?.members)}`);
    }
  }

  async close(): Promise<void> {
    this.#process.stdin.end();
    await this.#ended;
  }

  async #listen(): Promise<void> {
    for await (const line of splitLines(this.#process.stdout)) {
      const event = JSON.parse(line) as AgentEvent;
      if (event.type === 'status') this.#idle = event.status.state === 'idle';
      if (event.type === 'team') this.team = event.team ?? undefined;
      if (event.type === 'item' && event.item.type === 'info' && event.item.level === 'error')
        console.error(event.item.text);
    }
  }
}
