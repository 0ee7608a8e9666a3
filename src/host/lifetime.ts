import type { CommandOf } from '../protocol/command.ts';
import type { EventOf } from '../protocol/event.ts';
import type { LeaveKind } from '../protocol/live.ts';
import { hasWork, nextWakeUp } from '../system/work-status.ts';
import type { ClientHub } from './hub.ts';

const RECHECK_MS = 60_000;

export type HostEnding = Extract<EventOf<'closed'>['reason'], 'idle' | 'stopped' | 'restart'>;

/** Decides when a host ends: when it is told to, or has no client, work, question or wake-up. */
export class Lifetime {
  readonly #ending = Promise.withResolvers<HostEnding>();
  readonly #hub: ClientHub;
  readonly #stopsOnHangUp: () => Promise<boolean>;
  #isOpen = false;
  #timer: NodeJS.Timeout | undefined;

  constructor(hub: ClientHub, stopsOnHangUp: () => Promise<boolean>) {
    this.#hub = hub;
    this.#stopsOnHangUp = stopsOnHangUp;
    hub.observe(({ type }) => {
      // Later, because one run's end and the next one's start can come in the same turn.
      if (type === 'status' || type === 'work' || type === 'inbox') setImmediate(() => this.#endIfUnneeded());
    });
  }

  get ended(): Promise<HostEnding> {
    return this.#ending.promise;
  }

  /** The session has opened, and has been given the commands that came before. */
  begin(): void {
    this.#isOpen = true;
    this.#endIfUnneeded();
  }

  end(reason: HostEnding): void {
    this.#ending.resolve(reason);
  }

  /** Returns whether the session goes on. */
  async clientLeft(how: LeaveKind, hello: CommandOf<'hello'> | undefined): Promise<boolean> {
    const isAbandoned = how === 'hang-up' && (hello?.terminal || hello?.questions) && !this.#hub.isAttended;
    if (how === 'stop' || (isAbandoned && (await this.#stopsOnHangUp()))) {
      this.end('stopped');
      return false;
    }
    return !this.#endIfUnneeded();
  }

  #endIfUnneeded(): boolean {
    const isUnneeded = this.#isOpen && this.#hub.clientCount === 0 && !hasWork(this.#hub.view);
    if (isUnneeded) this.end('idle');
    // A wake-up that falls due after Esc starts no run, and so brings no event.
    clearTimeout(this.#timer);
    if (this.#hub.clientCount === 0 && nextWakeUp(this.#hub.view))
      this.#timer = setTimeout(() => this.#endIfUnneeded(), RECHECK_MS);
    return isUnneeded;
  }
}
