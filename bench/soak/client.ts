import { type ChildProcessByStdio, spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import type { Readable, Writable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { selfCommand } from '../../src/system/program.ts';
import type { Command } from '../../src/protocol/command.ts';
import type { AgentEvent } from '../../src/protocol/event.ts';
import type { NewMessage } from '../../src/protocol/inbox.ts';
import { splitLines } from '../../src/protocol/lines.ts';
import type { TempHome } from '../../test/support/temp-home.ts';

const PATIENCE_MS = 120_000;

/** What a client remembers from one baton to the next. */
export interface Ledger {
  sessionId?: string;
  unacknowledged: Map<string, NewMessage>;
  /** The texts that baton has promised to keep. They are never sent again. */
  accepted: string[];
}

/** One `baton rpc`, from its start to its end. */
export class Client {
  open = false;
  idle = true;
  waiting = 0;
  readonly process: ChildProcessByStdio<Writable, Readable, null>;
  readonly ended: Promise<unknown>;
  readonly #ledger: Ledger;

  constructor({ workspace, env }: TempHome, ledger: Ledger) {
    const { command, args } = selfCommand();
    const resume = ledger.sessionId ? ['--resume', ledger.sessionId] : [];
    this.#ledger = ledger;
    this.process = spawn(command, [...args, 'rpc', '--yolo', ...resume], {
      cwd: workspace,
      env,
      stdio: ['pipe', 'pipe', 'inherit'],
    });
    this.process.stdin.on('error', () => {});
    this.ended = Promise.all([once(this.process, 'exit'), this.#listen()]);
    for (const message of ledger.unacknowledged.values()) this.#send({ type: 'send', message });
  }

  say(when: NewMessage['when']): void {
    const message = { id: randomUUID(), text: `message ${randomUUID()}`, when };
    this.#ledger.unacknowledged.set(message.id, message);
    this.#send({ type: 'send', message });
  }

  async until(what: string, condition: () => boolean): Promise<void> {
    const deadline = Date.now() + PATIENCE_MS;
    while (!condition()) {
      if (this.process.exitCode !== null) throw new Error(`baton exited before ${what}`);
      if (Date.now() > deadline) throw new Error(`timed out before ${what}`);
      await sleep(10);
    }
  }

  #send(command: Command): void {
    this.process.stdin.write(`${JSON.stringify(command)}\n`);
  }

  async #listen(): Promise<void> {
    for await (const line of splitLines(this.process.stdout)) {
      const event = parse(line);
      if (event) this.#apply(event);
    }
  }

  #apply(event: AgentEvent): void {
    const ledger = this.#ledger;
    if (event.type === 'session') {
      ledger.sessionId = event.info.id;
      this.open = true;
    }
    if (event.type === 'status') this.idle = event.status.state === 'idle';
    if (event.type === 'inbox') this.waiting = event.messages.filter(({ kind }) => kind === 'user').length;
    if (event.type === 'rejected') throw new Error(`baton refused a message: ${event.reason}`);
    if (event.type === 'accepted') {
      const message = ledger.unacknowledged.get(event.id);
      if (message) ledger.accepted.push(message.text);
      ledger.unacknowledged.delete(event.id);
    }
  }
}

/** The kill can cut the last line short. */
function parse(line: string): AgentEvent | undefined {
  try {
    return JSON.parse(line) as AgentEvent;
  } catch {
    return undefined;
  }
}
