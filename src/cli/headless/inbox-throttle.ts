import type { EventSink } from '../../protocol/agent.ts';
import type { AgentEvent, EventOf } from '../../protocol/event.ts';

/** Up to this many messages, every change is printed at once. */
const SHORT_QUEUE = 32;
const DELAY_PER_MESSAGE_MS = 5;

/**
 * Each `inbox` event lists the whole queue, so printing all of them is quadratic. For a long queue only the latest
 * is printed, after a delay that grows with it, and always before the session comes to rest.
 */
export class InboxThrottle {
  readonly #print: EventSink;
  #latest: EventOf<'inbox'> | undefined;
  #timer: NodeJS.Timeout | undefined;

  constructor(print: EventSink) {
    this.#print = print;
  }

  readonly emit = (event: AgentEvent): void => {
    if (event.type === 'inbox') {
      this.#latest = event;
      const { length } = event.messages;
      if (length <= SHORT_QUEUE) this.flush();
      else this.#timer ??= setTimeout(this.flush, length * DELAY_PER_MESSAGE_MS);
      return;
    }
    if (event.type === 'session' || (event.type === 'status' && event.status.state !== 'working'))
      this.flush();
    this.#print(event);
  };

  readonly flush = (): void => {
    clearTimeout(this.#timer);
    if (this.#latest) this.#print(this.#latest);
    this.#latest = this.#timer = undefined;
  };
}
