import type { Terminal } from '../protocol/agent.ts';
import type { Command } from '../protocol/command.ts';
import type { AgentEvent } from '../protocol/event.ts';
import type { Launch, LaunchEnding } from '../protocol/history.ts';
import { messageOf } from '../system/errors.ts';

export type RunLaunch = (launch: Launch, signal: AbortSignal) => Promise<LaunchEnding>;

/** Runs the programs that the session asks for in this terminal, and tells it how each ended. */
export class Launches {
  readonly #terminal: Terminal;
  readonly #run: RunLaunch;
  readonly #send: (command: Command) => void;
  #running: { id: string; cancel: AbortController; ended: Promise<void> } | undefined;

  constructor(terminal: Terminal, run: RunLaunch, send: (command: Command) => void) {
    this.#terminal = terminal;
    this.#run = run;
    this.#send = send;
  }

  hear(event: AgentEvent): void {
    if (event.type === 'launch-cancelled' && event.id === this.#running?.id) this.#running.cancel.abort();
    if (event.type !== 'launch') return;
    const { id, launch } = event;
    const cancel = new AbortController();
    const ended = this.#terminal
      .suspend(() => this.#run(launch, cancel.signal))
      .catch((error: unknown) => ({ error: messageOf(error) }))
      .then((ending) => this.#send({ type: 'launch-ended', id, ...ending }));
    this.#running = { id, cancel, ended };
  }

  async close(): Promise<void> {
    this.#running?.cancel.abort();
    await this.#running?.ended;
  }
}
