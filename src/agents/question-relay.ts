import type { Agent } from '../protocol/agent.ts';
import type { AgentEvent } from '../protocol/event.ts';
import type { SessionHost } from '../protocol/feature.ts';

/** Puts a child's questions to the parent's user, under the child's name, and takes the answers back. */
export class QuestionRelay {
  readonly #host: SessionHost;
  readonly #handle: string;
  readonly #open = new Map<string, AbortController>();

  constructor(host: SessionHost, handle: string) {
    this.#host = host;
    this.#handle = handle;
  }

  apply(event: AgentEvent, child: Agent): void {
    if (event.type === 'question-closed') this.#open.get(event.id)?.abort();
    if (event.type !== 'question') return;
    const { id, ...question } = event.question;
    const from = question.from ? `${this.#handle} › ${question.from}` : this.#handle;
    const withdrawal = new AbortController();
    this.#open.set(id, withdrawal);
    void this.#host.ask({ ...question, from }, withdrawal.signal).then((answer) => {
      this.#open.delete(id);
      if (!withdrawal.signal.aborted) child.send({ type: 'answer', id, answer });
    });
  }

  withdrawAll(): void {
    for (const withdrawal of this.#open.values()) withdrawal.abort();
  }
}
