import { randomUUID } from 'node:crypto';
import type { EventSink } from '../protocol/agent.ts';
import type { Answer, NewQuestion } from '../protocol/question.ts';

/** The questions that a session has put to its client and awaits answers to. */
export class Questions {
  readonly #emit: EventSink;
  readonly #open = new Map<string, (answer: Answer) => void>();
  #closed = false;

  constructor(emit: EventSink) {
    this.#emit = emit;
  }

  ask(question: NewQuestion, signal?: AbortSignal): Promise<Answer> {
    if (this.#closed || signal?.aborted) return Promise.resolve({ type: 'dismissed' });
    const id = randomUUID();
    const withdraw = (): void => this.answer(id, { type: 'dismissed' });
    return new Promise((resolve) => {
      this.#open.set(id, (answer) => {
        signal?.removeEventListener('abort', withdraw);
        resolve(answer);
      });
      signal?.addEventListener('abort', withdraw);
      this.#emit({ type: 'question', question: { ...question, id } });
    });
  }

  /** An answer to a question that is already closed is ignored. */
  answer(id: string, answer: Answer): void {
    const settle = this.#open.get(id);
    if (!settle) return;
    this.#open.delete(id);
    this.#emit({ type: 'question-closed', id });
    settle(answer);
  }

  /** Dismisses the open questions, and any that come later. */
  close(): void {
    this.#closed = true;
    for (const id of this.#open.keys()) this.answer(id, { type: 'dismissed' });
  }
}
