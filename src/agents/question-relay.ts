import type { Agent } from '../protocol/agent.ts';
import type { AgentEvent } from '../protocol/event.ts';
import type { SessionHost } from '../protocol/feature.ts';

/** Takes on the rules that the user gave in answer to a child's question. */
export type AdoptRules = (rules: string[], span: 'session' | 'saved') => Promise<void>;

/** Puts a child's questions to the parent's user, under the child's name, and takes the answers back. */
export class QuestionRelay {
  readonly #host: SessionHost;
  readonly #handle: string;
  readonly #adopt: AdoptRules | undefined;
  readonly #open = new Map<string, AbortController>();

  constructor(host: SessionHost, handle: string, adopt?: AdoptRules) {
    this.#adopt = adopt;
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
    void this.#host.ask({ ...question, from }, withdrawal.signal).then(async (answer) => {
      this.#open.delete(id);
      if (withdrawal.signal.aborted) return;
      child.send({ type: 'answer', id, answer });
      if (question.rules && answer.type === 'choice' && (answer.id === 'session' || answer.id === 'saved'))
        return this.#adopt?.(question.rules, answer.id);
    });
  }

  withdrawAll(): void {
    for (const withdrawal of this.#open.values()) withdrawal.abort();
  }
}
