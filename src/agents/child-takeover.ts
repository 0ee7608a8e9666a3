import { randomUUID } from 'node:crypto';
import type { Visited } from '../protocol/child-sessions.ts';
import { messageOf, UserError } from '../system/errors.ts';
import type { SessionHost } from '../protocol/feature.ts';
import type { Ending, Report } from './record.ts';

export type Visit = (signal: AbortSignal) => Promise<Visited>;

/** What the model is told after a takeover, and the notice that tells it. */
export interface Return {
  text: string;
  noticeId?: string;
}

/** What a loan needs of the child that is lent. */
export interface TakeoverSubject {
  /** Resolves when its process has ended. */
  release(): Promise<void>;
  /** `cutOff`: it was taken from its work, and no message waits to set it going again. */
  reclaim(): { cutOff: boolean };
  carryOn(): void;
  rest(ending: Ending): Report;
  fail(reason: string): void;
}

/** A child's time in the user's hands, and what its parent hears of it afterwards. */
export class ChildTakeover {
  readonly #host: SessionHost;
  readonly #handle: string;
  readonly #child: TakeoverSubject;
  #visit: AbortController | undefined;

  constructor(host: SessionHost, handle: string, child: TakeoverSubject) {
    this.#host = host;
    this.#handle = handle;
    this.#child = child;
  }

  /** Whether the user has it. */
  get out(): boolean {
    return this.#visit !== undefined;
  }

  /** Ends its process, and starts none until `visit` has settled. Whoever waits for its answer goes on waiting. */
  begin(visit: Visit): Promise<Return> {
    if (this.out) throw new UserError(`${this.#handle} is already taken over. Quit it there first.`);
    const released = this.#child.release();
    const { signal } = (this.#visit = new AbortController());
    this.#host.work.update(this.#handle, { activity: 'taken over' });
    return released
      .then(() => visit(signal))
      .catch((error: unknown) => ({ line: `${this.#handle} was not taken over. ${messageOf(error)}` }))
      .then((visited) => (signal.aborted ? { text: visited.line } : this.#end(visited)))
      .catch((error: unknown) => {
        this.#child.fail(messageOf(error));
        this.#host.tell(messageOf(error), { level: 'error', passing: true });
        return { text: messageOf(error) };
      });
  }

  /** For when baton ends. The next one picks the loan up. */
  abandon(): void {
    this.#visit?.abort();
  }

  #end({ line, added }: Visited): Return {
    this.#visit = undefined;
    if (this.#child.reclaim().cutOff) {
      const text = `${line}\n${added ?? 'It had not finished. agent_message continues it.'}`;
      return this.#child.rest({ state: added ? 'done' : 'stopped', text });
    }
    const news = { text: `${line}\n${added ?? ''}`.trim(), noticeId: randomUUID() };
    if (added)
      this.#host.post({ id: news.noticeId, kind: 'notice', title: line, text: news.text }, { quiet: true });
    else this.#host.tell(line);
    this.#host.work.update(this.#handle, { activity: line });
    this.#child.carryOn();
    return news;
  }
}
