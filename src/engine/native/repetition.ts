import { createHash } from 'node:crypto';
import { UserError } from '../../system/errors.ts';
import type { NewItem, ToolCall } from '../../protocol/transcript.ts';

const WARN_AT = 3;
const STOP_AT = 6;

/** Notices a model going round in circles: the same calls and results, with nothing new in between. */
export class Repetition {
  readonly #seen = new Set<string>();
  /** How often each step has come up since the last one that was new. */
  readonly #counts = new Map<string, number>();

  /** Something was said to the model, which may be a reason to do it all again. */
  reset(): void {
    this.#seen.clear();
    this.#counts.clear();
  }

  /** Returns a warning for the model when one is due, and throws to end the run if that did not help. */
  note(calls: readonly ToolCall[], outputs: readonly string[]): NewItem | undefined {
    const step = JSON.stringify([calls.map(({ name, args }) => [name, args]), outputs]);
    const digest = createHash('sha256').update(step).digest('base64');
    if (!this.#seen.has(digest)) this.#counts.clear();
    this.#seen.add(digest);
    const count = (this.#counts.get(digest) ?? 0) + 1;
    this.#counts.set(digest, count);

    const what = `${[...new Set(calls.map(({ name }) => name))].join(' and ')} call ${count} times`;
    if (count >= STOP_AT) {
      throw new UserError(
        `Stopped: the model made the same ${what} with the same result. Tell it what to try instead.`,
      );
    }
    if (count !== WARN_AT) return undefined;
    return {
      type: 'notice',
      kind: 'notice',
      title: `the same ${what}: told the model to change course`,
      text: `You have made the same ${what} with the same result. Try another way, or tell the user what blocks you. To wait for something, end your turn.`,
    };
  }
}
