import { UserError } from '../../system/errors.ts';
import type { ModelCall, ModelReply } from '../../protocol/model.ts';
import type { NewItem } from '../../protocol/transcript.ts';
import { endsInWrittenCall, isWrittenCall } from './written-call.ts';

/** How often one answer is continued past the output limit. */
const MAX_CONTINUATIONS = 8;
/** How often in a row the model is asked again after a reply of which nothing could be used. */
const MAX_RETRIES = 3;

const RAISE_LIMIT = 'Raise max_output_tokens or the context window';
const SMALLER_STEPS = 'Do it in smaller steps, such as a short file that you then extend with edits.';

/** For each way to fall short: what the user and the model are told, and the error if it goes on. */
const SHORTFALLS = {
  cutText: {
    title: 'the reply reached the output limit: asked for the rest',
    text: 'Your reply was cut off at the output limit. Go on from the exact character where it stopped, with no preface and no repetition. If you were making a tool call, make it again, smaller.',
    error: `The answer is unfinished: it kept reaching the output limit. ${RAISE_LIMIT}, or ask for less at once.`,
  },
  cutReasoning: {
    title: 'reasoning used up the output limit: asked again',
    text: 'Your reasoning used up the output limit before you said or did anything. Think briefly, then answer or take the next small step.',
    error: `The model kept using up the output limit before it answered. ${RAISE_LIMIT}, or lower reasoning_effort.`,
  },
  cutCall: {
    title: 'a tool call reached the output limit: asked for a smaller one',
    text: `Your last tool call was cut off at the output limit, and did not run. ${SMALLER_STEPS}`,
    error: `The model's tool call kept reaching the output limit, and did not run. ${RAISE_LIMIT}, or ask for a smaller change.`,
  },
  writtenCall: {
    title: 'a tool call came as text and did not run: asked again',
    text: 'You wrote a tool call as text, so nothing ran. Make it as a real tool call, outside your reasoning. If you only meant to show it, follow it with a sentence that says so.',
    error:
      "The model kept writing its tool call as text, so it did not run. Turn on the server's tool parser (llama.cpp: --jinja; vLLM: --enable-auto-tool-choice and --tool-call-parser), or use a model that can call tools.",
  },
};
type Shortfall = keyof typeof SHORTFALLS;

/** The calls of a reply. A server may close the JSON of one that was cut off, so the last is never trusted then. */
export function callsOf({ calls, truncated }: ModelReply): ModelCall[] {
  const last = calls.at(-1);
  if (!truncated || !last) return calls;
  return [...calls.slice(0, -1), { ...last, malformed: 'The call was cut off at the output limit.' }];
}

/** Sees a reply through to its end: joins one that comes in pieces, and sends back one that cannot be used. */
export class AnswerCompletion {
  #answer = '';
  #continuations = 0;
  #retries = 0;
  #shortfall: Shortfall | undefined;

  /** The text of the latest reply, after the pieces that it continues. */
  get answer(): string {
    return this.#answer;
  }

  /** The latest reply fell short, so the model owes another. */
  get isOwed(): boolean {
    return this.#shortfall !== undefined;
  }

  get isMidAnswer(): boolean {
    return this.isOwed && this.#answer !== '';
  }

  /** Returns what to tell the model if the reply is unfinished, and throws to end the run if that has not helped. */
  review(reply: ModelReply, tools: readonly string[]): NewItem | undefined {
    const before = this.isOwed ? this.#answer : '';
    // Some models start again from the top.
    const whole = reply.text.startsWith(before) ? reply.text : before + reply.text;
    const shortfall = (this.#shortfall = shortfallOf(reply, whole, tools));
    this.#answer = shortfall === 'cutCall' || shortfall === 'writtenCall' ? '' : whole;
    if (!shortfall) {
      this.#continuations = this.#retries = 0;
      return undefined;
    }

    if (shortfall === 'cutText' && whole !== before) this.#continuations++;
    else this.#retries++;
    const { title, text, error } = SHORTFALLS[shortfall];
    if (this.#continuations > MAX_CONTINUATIONS || this.#retries > MAX_RETRIES) throw new UserError(error);
    return { type: 'notice', kind: 'notice', title, text };
  }
}

function shortfallOf(reply: ModelReply, whole: string, tools: readonly string[]): Shortfall | undefined {
  const { calls, truncated, text, reasoning = '' } = reply;
  if (calls.length > 0) return truncated ? 'cutCall' : undefined;
  if (isWrittenCall(whole, tools) || isWrittenCall(text, tools)) return truncated ? 'cutCall' : 'writtenCall';
  if (text.trim()) return truncated ? 'cutText' : undefined;
  if (truncated) return 'cutReasoning';
  return endsInWrittenCall(reasoning, tools) ? 'writtenCall' : undefined;
}
