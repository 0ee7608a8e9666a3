import { randomUUID } from 'node:crypto';
import { liveSessions } from '../../host/sessions.ts';
import { summarize } from '../../host/summary.ts';
import type { EventSink } from '../../protocol/agent.ts';
import type { AgentEvent, SessionInfo } from '../../protocol/event.ts';
import type { NewMessage } from '../../protocol/inbox.ts';
import type { SessionLink } from '../../protocol/live.ts';
import type { SenderLimit } from '../../protocol/rules.ts';
import { EMPTY_VIEW, reduceView, type SessionView } from '../../protocol/session-view.ts';
import type { SessionTarget } from '../../protocol/target.ts';
import { UsageError, UserError } from '../../system/errors.ts';

/** A link that can be awaited, one thing at a time. Once it has closed or `signal` aborts, every wait rejects. */
export class ScriptClient {
  readonly link: SessionLink;
  view: SessionView = EMPTY_VIEW;
  readonly #failed = Promise.withResolvers<never>();
  #failure: Error | undefined;
  #onEvent: EventSink | undefined;

  constructor(target: SessionTarget, signal?: AbortSignal) {
    signal?.throwIfAborted();
    this.#failed.promise.catch(() => {});
    signal?.addEventListener('abort', () => this.#fail(new UserError('The session did not answer in time.')));
    this.link = liveSessions(process.env).link({ ...target, unattended: true }, (event) => {
      this.view = reduceView(this.view, event);
      if (event.type !== 'closed') return this.#onEvent?.(event);
      this.#fail(new (event.isUsage ? UsageError : UserError)(event.error ?? 'The session was stopped.'));
    });
  }

  /** Resolves once the message is on disk. */
  async send(message: Omit<NewMessage, 'id'>, limit?: SenderLimit): Promise<void> {
    const id = randomUUID();
    this.link.send({ type: 'send', message: { id, ...message }, limit });
    const answer = await this.#next(
      (event) => (event.type === 'accepted' || event.type === 'rejected') && event.id === id,
    );
    // If the link is giving up, its own word comes in the same turn, and says more.
    if (answer.type === 'rejected') throw this.#failure ?? new UserError(answer.reason);
  }

  async opened(): Promise<SessionInfo> {
    while (!this.view.info) await this.#next(() => this.view.info !== undefined);
    return this.view.info;
  }

  /** Resolves when the session is idle or needs the user. */
  async atRest(onEvent?: EventSink): Promise<void> {
    const isAtRest = (): boolean => ['idle', 'needs-you'].includes(summarize(this.view).state);
    if (isAtRest()) return;
    await this.#next((event) => {
      onEvent?.(event);
      // Work ends a moment before its notice starts the next step.
      return (
        (event.type === 'status' || event.type === 'question' || event.type === 'snapshot') && isAtRest()
      );
    });
  }

  #next(isAwaited: (event: AgentEvent) => boolean): Promise<AgentEvent> {
    const awaited = new Promise<AgentEvent>((resolve) => {
      this.#onEvent = (event) => void (isAwaited(event) && resolve(event));
    });
    return Promise.race([awaited, this.#failed.promise]);
  }

  #fail(failure: Error): void {
    this.#failure ??= failure;
    this.#failed.reject(failure);
  }
}

/** Leaves the session running afterwards, if it has work. */
export async function withClient<Result>(
  target: SessionTarget,
  act: (client: ScriptClient) => Promise<Result>,
  signal?: AbortSignal,
): Promise<Result> {
  const client = new ScriptClient(target, signal);
  try {
    return await act(client);
  } finally {
    await client.link.leave('detach');
  }
}
