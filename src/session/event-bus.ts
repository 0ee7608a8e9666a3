import type { EventSink } from '../protocol/agent.ts';
import { describeFailure } from '../system/errors.ts';
import type { AgentEvent } from '../protocol/event.ts';
import type { Feature } from '../protocol/feature.ts';
import { passingLine } from './passing-line.ts';

/** Hands a session's events to its client and then to its features, from `open` to `close`. */
export class EventBus {
  readonly #client: EventSink;
  #observers: Iterable<Feature> | undefined;
  /** How many events are being handed out. */
  #depth = 0;
  readonly #deferred: (() => void)[] = [];

  constructor(client: EventSink) {
    this.#client = client;
  }

  open(observers: Iterable<Feature>): void {
    this.#observers = observers;
  }

  close(): void {
    this.#observers = undefined;
  }

  readonly emit = (event: AgentEvent): void => {
    const observers = this.#observers;
    if (!observers) return;
    this.#depth++;
    try {
      this.#client(event);
      for (const feature of observers) this.#showTo(feature, event);
    } finally {
      this.#depth--;
    }
  };

  /** Acts in order, but never inside an event: its cause is still half done, and may be inside a transaction. */
  betweenEvents(act: () => void): void {
    if (this.#depth === 0 && this.#deferred.length === 0) return act();
    if (this.#deferred.push(act) === 1) queueMicrotask(() => this.catchUp());
  }

  /** Does at once what `betweenEvents` has put off. */
  catchUp(): void {
    for (let act; (act = this.#deferred.shift());) act();
  }

  /** A feature's failure must not undo what the event reports. */
  #showTo(feature: Feature, event: AgentEvent): void {
    try {
      feature.observe?.(event);
    } catch (error) {
      this.#client(passingLine({ level: 'error', text: describeFailure(error) }));
    }
  }
}
