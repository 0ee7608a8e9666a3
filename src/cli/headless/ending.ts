import type { AgentEvent } from '../../protocol/event.ts';
import type { PendingMessage } from '../../protocol/inbox.ts';
import { isActive } from '../../system/work-status.ts';
import type { Work } from '../../protocol/work.ts';
import { EXIT } from '../options.ts';

/**
 * Decides when `baton run` is over. Sub-agents and a limit's reset are always waited for. Shell jobs and wake-ups may
 * never end, so they share one allowance of time.
 */
export class RunEnding {
  #ended = Promise.withResolvers<number>();
  readonly #say: (text: string) => void;
  #allowanceMs: number;
  #work: Work[] = [];
  #messages: PendingMessage[] = [];
  #wait: { since: number; timer?: NodeJS.Timeout } | undefined;

  constructor(allowanceSeconds: number, say: (text: string) => void) {
    this.#allowanceMs = allowanceSeconds * 1000;
    this.#say = say;
  }

  get exitCode(): Promise<number> {
    return this.#ended.promise;
  }

  /** Another message is about to be sent, so there is another end to wait for. */
  reopen(): void {
    this.#ended = Promise.withResolvers();
  }

  apply(event: AgentEvent): void {
    if (event.type === 'work') this.#work = event.work.filter(isActive);
    if (event.type === 'inbox') this.#messages = event.messages;
    if (event.type === 'run-end' && event.outcome !== 'done') this.#ended.resolve(EXIT[event.outcome]);
    if (event.type === 'rejected') {
      this.#say(event.reason);
      this.#ended.resolve(EXIT.failed);
    }
    if (event.type !== 'status') return;
    this.#stopWaiting();
    if (event.status.state === 'parked' && !event.status.limitedUntil) this.#awaitJobs();
    if (event.status.state === 'idle') this.#awaitWakeup();
  }

  #awaitJobs(): void {
    if (this.#work.some(({ kind }) => kind === 'agent')) return;
    const timer = setTimeout(() => {
      const jobs = this.#work.filter(({ kind }) => kind === 'job').map(({ id }) => id);
      this.#say(`stopped ${jobs.join(', ')}, still running at the end of the time that --wait allows.`);
      this.#ended.resolve(EXIT.done);
    }, this.#allowanceMs);
    this.#wait = { since: Date.now(), timer };
  }

  #awaitWakeup(): void {
    const dueAt = Math.min(...this.#messages.flatMap((message) => message.dueAt ?? []));
    const seconds = Math.ceil((dueAt - Date.now()) / 1000);
    if (dueAt - Date.now() <= this.#allowanceMs) {
      this.#wait = { since: Date.now() };
      return this.#say(`waiting ${seconds}s for a wake-up.`);
    }
    if (dueAt < Infinity)
      this.#say(`a wake-up is due in ${seconds}s, past --wait. It stays with the session.`);
    this.#ended.resolve(EXIT.done);
  }

  #stopWaiting(): void {
    if (!this.#wait) return;
    clearTimeout(this.#wait.timer);
    this.#allowanceMs = Math.max(0, this.#allowanceMs - (Date.now() - this.#wait.since));
    this.#wait = undefined;
  }
}
