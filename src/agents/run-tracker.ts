import type { AgentEvent } from '../protocol/event.ts';
import type { Ending } from './record.ts';

/** Follows a child's events from being given work to coming to rest. */
export class RunTracker {
  readonly #answers: string[] = [];
  readonly #owesAnswer: boolean;
  #parkedAnswer: string | undefined;
  #idle = true;
  #inboxEmpty = true;

  /** A team's member reports by mail, and so owes no answer. */
  constructor({ owesAnswer }: { owesAnswer: boolean }) {
    this.#owesAnswer = owesAnswer;
  }

  /** How the stint ends, if this event ends it. */
  apply(event: AgentEvent, unacknowledged: number): Ending | undefined {
    switch (event.type) {
      case 'reply':
        if (event.parked) this.#parkedAnswer = event.text;
        else this.#answers.push(event.text);
        return undefined;
      case 'inbox':
        this.#inboxEmpty = !event.messages.some(({ kind, state }) => kind === 'user' && state === 'waiting');
        return undefined;
      case 'status':
        this.#idle = event.status.state === 'idle';
        return this.#finished(unacknowledged);
      case 'accepted':
        return this.#finished(unacknowledged);
      case 'rejected':
        return this.cutShort('failed', `It refused a message: ${event.reason}`);
      case 'run-end':
        if (event.outcome === 'interrupted')
          return this.cutShort('stopped', 'It was interrupted before it finished.');
        return event.outcome === 'failed'
          ? this.cutShort('failed', event.error ?? 'It gave no reason.')
          : undefined;
      default:
        return undefined;
    }
  }

  /** Keeps what it had answered by then. */
  cutShort(state: Ending['state'], reason: string): Ending {
    return { state, text: this.#answer ? `${reason}\n\nIt had said:\n${this.#answer}` : reason };
  }

  get #answer(): string | undefined {
    return this.#answers.join('\n\n') || this.#parkedAnswer;
  }

  /** Idle is not enough: a message that crossed with its last answer will set it going again. */
  #finished(unacknowledged: number): Ending | undefined {
    if (!this.#idle || !this.#inboxEmpty || unacknowledged > 0) return undefined;
    const state = this.#answer === undefined && this.#owesAnswer ? 'failed' : 'done';
    return { state, text: this.#answer ?? 'It ended without an answer.' };
  }
}
