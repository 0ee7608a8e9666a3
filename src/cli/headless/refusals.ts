import type { AgentEvent } from '../../protocol/event.ts';
import type { Question } from '../../protocol/question.ts';
import { oneLine, shellQuote } from '../../system/text.ts';
import type { SessionFlags } from '../options.ts';

const DENIED = /^The user's rule (.+) forbids this\./;

/** The calls that a run could not make, and what would let the next run make them. */
export class Refusals {
  readonly #flags: SessionFlags;
  readonly #advice = new Set<string>();
  #neededApproval = false;

  constructor(flags: SessionFlags) {
    this.#flags = flags;
  }

  get neededApproval(): boolean {
    return this.#neededApproval;
  }

  get advice(): string[] {
    return [...this.#advice];
  }

  apply(event: AgentEvent): void {
    if (event.type === 'question' && event.question.kind === 'approval') {
      this.#neededApproval = true;
      this.#advice.add(`a call needed approval. ${this.#remedy(event.question)}`);
    }
    if (event.type !== 'item' || event.item.type !== 'tool' || event.item.status === 'ok') return;
    const rule = DENIED.exec(event.item.output)?.[1];
    if (rule) this.#advice.add(`the deny rule ${rule} refused a call. No --allow outranks it.`);
  }

  #remedy({ title, body = '', permittedBy = [] }: Question): string {
    const { allow, yolo, approval } = this.#flags;
    const missing = permittedBy.filter((rule) => !allow?.includes(rule));
    if (missing.length > 0)
      return `To allow it, add ${missing.map((rule) => `--allow ${shellQuote(rule)}`).join(' ')}`;
    const otherwise =
      yolo || approval === 'auto'
        ? 'Your ask and deny rules hold in every mode.'
        : '--yolo can, unless an ask or deny rule is the cause.';
    return `No --allow can permit it. ${otherwise}\n  ${oneLine(`${title} ${body}`, 400)}`;
  }
}
