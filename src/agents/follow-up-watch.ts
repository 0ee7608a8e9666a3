import type { AgentEvent } from '../protocol/event.ts';

/** Knows when the user is waiting for the model's next step, which no wait for a child may put off. */
export class FollowUpWatch {
  #waiting = false;
  #arrival = Promise.withResolvers<void>();

  /** Resolves once a follow-up is waiting, which may be now. */
  get arrived(): Promise<void> {
    return this.#arrival.promise;
  }

  observe(event: AgentEvent): void {
    if (event.type !== 'inbox') return;
    const waiting = event.messages.some(
      ({ kind, state, when }) => kind === 'user' && state === 'waiting' && when === 'next-step',
    );
    if (waiting) this.#arrival.resolve();
    else if (this.#waiting) this.#arrival = Promise.withResolvers();
    this.#waiting = waiting;
  }
}
