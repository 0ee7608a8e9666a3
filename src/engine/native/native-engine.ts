import { isDeepStrictEqual } from 'node:util';
import { ContextOverflowError } from '../../system/errors.ts';
import type { Feature } from '../../protocol/feature.ts';
import type { Model, ModelReply } from '../../protocol/model.ts';
import type { Tool } from '../../protocol/tool.ts';
import type { Gate } from '../../permissions/gate.ts';
import { ContextKeeper, type NextRequest } from './context/context-keeper.ts';
import {
  type Engine,
  retryDetail,
  type SessionParts,
  type Step,
  type StepResult,
} from '../../session/engine.ts';
import { CallRunner } from '../calls/call-runner.ts';
import { Intake, wantsAnswer } from '../intake.ts';
import { planCall } from '../calls/planned-call.ts';
import { ReplyStream } from '../reply-stream.ts';
import { mayBeSilent } from '../silence.ts';
import { callsOf, AnswerCompletion } from './completion.ts';
import { Repetition } from './repetition.ts';
import { buildSystemPrompt } from './system-prompt.ts';
import { endsInWrittenCall } from './written-call.ts';

/** How often one step shrinks a request that the server finds too long. */
const MAX_SHRINKS = 3;

const namesOf = ({ tools }: NextRequest): string[] => tools.map(({ name }) => name);

interface NativeOptions {
  /** Throws a `UserError` while none is configured. */
  model(): Model;
  features: readonly Feature[];
  gate: Gate;
  /** A tool that fails this is neither shown to the model nor run. */
  offers?(tool: Tool): boolean;
}

/** baton's own way of answering. A step is one model call, and the tool calls that it makes. */
export class NativeEngine implements Engine {
  readonly context: ContextKeeper;
  readonly #parts: SessionParts;
  readonly #options: NativeOptions;
  readonly #intake: Intake;
  readonly #calls: CallRunner;
  readonly #repetition = new Repetition();
  #completion = new AnswerCompletion();
  #system: string | undefined;

  constructor(parts: SessionParts, options: NativeOptions) {
    this.#parts = parts;
    this.#options = options;
    this.#intake = new Intake(parts, options.features);
    this.#calls = new CallRunner(parts, options.gate, options.features);
    this.context = new ContextKeeper(parts, {
      ...options,
      system: async () =>
        (this.#system ??= await buildSystemPrompt(parts.host.info.workspace, options.features)),
    });
  }

  /** Has the system prompt built again, at the cost of the server's cache. */
  refreshPrompt(): void {
    this.#system = undefined;
  }

  async step(step: Step): Promise<StepResult> {
    const { host, transcript } = this.#parts;
    // An interrupt or a failure may have left a reply unfinished.
    if (!step.resultsWaiting) this.#completion = new AnswerCompletion();
    const stream = new ReplyStream(host.emit, step.parkedReply);
    // First, so that with no model the messages stay in the inbox.
    this.#options.model();
    if (!(await this.#deliver(stream, step.signal, step.resultsWaiting)))
      return { toolsCalled: false, skipped: true };
    // Asked again, since a skill in the message may name its own.
    const model = this.#options.model();
    await this.context.makeRoom(step);

    const { request, reply } = await this.#ask(model, stream, step);
    const { text, reasoning, replay } = reply;
    const planned = callsOf(reply).map((call) => planCall(call, request.tools, host.info.workspace));
    const calls = planned.map(({ call }) => call);
    const repeat = stream.repeatsParked(text) || undefined;
    transcript.append({ type: 'assistant', text, reasoning, replay, calls, repeat });
    this.context.meter.count(request, reply, await model.contextWindow());

    const outputs = calls.length > 0 ? await this.#calls.runAll(planned, step.signal) : undefined;
    const correction =
      this.#completion.review(reply, namesOf(request)) ?? (outputs && this.#repetition.note(calls, outputs));
    if (correction) transcript.append(correction);
    if (outputs || correction) return { toolsCalled: true };
    const { answer } = this.#completion;
    return {
      toolsCalled: false,
      answer: answer.trim() && !stream.repeatsParked(answer) ? answer : undefined,
    };
  }

  background(): void {
    this.#calls.background();
  }

  /** Says whether the model is to be called. Unless it is called `anyway`, that takes a message to answer. */
  async #deliver(stream: ReplyStream, signal: AbortSignal, anyway: boolean): Promise<boolean> {
    // The pieces of an answer are one reply, and messages wait for a reply to end.
    if (this.#completion.isMidAnswer) return true;
    let isCalled = anyway;
    await this.#intake.take(signal, (batch) => {
      isCalled ||= wantsAnswer(batch);
      if (!isCalled || batch.messages.length === 0) return;
      this.#intake.deliver(batch);
      this.#repetition.reset();
      if (batch.messages.some(({ kind }) => kind === 'user')) stream.forgetParked();
    });
    return isCalled;
  }

  #addNotices(): void {
    if (this.#completion.isMidAnswer) return;
    const { transcript } = this.#parts;
    for (const feature of this.#options.features) {
      const notice = feature.beforeRequest?.(transcript.context());
      if (notice) transcript.append({ type: 'notice', kind: 'notice', ...notice });
    }
  }

  async #ask(
    model: Model,
    stream: ReplyStream,
    step: Step,
  ): Promise<{ request: NextRequest; reply: ModelReply }> {
    for (let shrinks = 0; ; shrinks++) {
      step.signal.throwIfAborted();
      // What arrived during a compaction goes out with the request that waited for it.
      await this.#deliver(stream, step.signal, true);
      this.#addNotices();
      const request = await this.context.nextRequest();
      try {
        return { request, reply: await this.#generate(model, request, stream, step) };
      } catch (error) {
        if (!(error instanceof ContextOverflowError) || shrinks === MAX_SHRINKS) throw error;
        await this.context.recover(error, step);
      }
    }
  }

  async #generate(model: Model, request: NextRequest, stream: ReplyStream, step: Step): Promise<ModelReply> {
    try {
      return await model.generate({
        ...request,
        signal: step.signal,
        mayBeSilent: !this.#completion.isOwed && mayBeSilent(this.#parts.transcript.context()),
        onDelta: (channel, text) => {
          step.explain(undefined);
          stream.push(channel, text);
        },
        onRetry: (retry) => {
          stream.reset();
          step.explain(retryDetail(retry), retry);
        },
        onAllowance: (allowance) => {
          const { host } = this.#parts;
          if (!isDeepStrictEqual(allowance, host.info.allowance)) host.update({ allowance });
        },
        onWarning: (text) => this.#parts.host.tell(text, { level: 'warning' }),
      });
    } catch (error) {
      // To the client, a call that was left in the reasoning is an empty reply. The model needs to be told.
      const { text, reasoning } = stream;
      if (!step.signal.aborted && !text.trim() && endsInWrittenCall(reasoning, namesOf(request)))
        return { text, reasoning, calls: [], truncated: false };
      // The user read this much before interrupting, so the model is reminded that it said it. A reply that
      // failed is dropped: sent back, a refused or looping one would bring on the same again.
      if (step.signal.aborted && text.trim())
        this.#parts.transcript.append({ type: 'assistant', text, calls: [] });
      else stream.reset();
      throw error;
    } finally {
      step.explain(undefined);
    }
  }
}
