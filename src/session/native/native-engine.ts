import type { Feature } from '../../protocol/feature.ts';
import type { Model, ModelReply } from '../../protocol/model.ts';
import type { Gate } from '../approvals/gate.ts';
import type { Engine, SessionParts, Step, StepResult } from '../engine.ts';
import { CallRunner } from './call-runner.ts';
import { planCall } from './planned-call.ts';
import { ReplyStream } from './reply-stream.ts';
import { buildSystemPrompt } from './system-prompt.ts';
import { type RequestContent, UsageMeter } from './usage-meter.ts';

export interface NativeOptions {
  /** Throws a `UserError` while none is configured. */
  model(): Model;
  features: readonly Feature[];
  gate: Gate;
}

/** baton's own way of answering. A step is one model call, and the tool calls that it makes. */
export class NativeEngine implements Engine {
  readonly #parts: SessionParts;
  readonly #options: NativeOptions;
  readonly #calls: CallRunner;
  readonly #usage: UsageMeter;
  #system: string | undefined;

  constructor(parts: SessionParts, options: NativeOptions) {
    this.#parts = parts;
    this.#options = options;
    this.#calls = new CallRunner(parts, options.gate);
    this.#usage = new UsageMeter(parts.host);
  }

  async step(step: Step): Promise<StepResult> {
    const { host, inbox, transcript } = this.#parts;
    const { features } = this.#options;
    inbox.deliver();
    const model = this.#options.model();
    // Asked early and awaited late, because it may take a request of its own.
    const contextWindow = model.contextWindow();
    this.#system ??= await buildSystemPrompt(host.info.workspace, features);
    const tools = features.flatMap((feature) => feature.tools?.() ?? []);
    const request = { system: this.#system, items: transcript.context(), tools };

    const stream = new ReplyStream(host.emit, step.parkedReply);
    const reply = await this.#generate(model, request, stream, step);
    const { text, reasoning, replay } = reply;
    const planned = reply.calls.map((call) => planCall(call, tools, host.info.workspace));
    const calls = planned.map(({ call }) => call);
    const repeat = stream.repeatsParked(text) || undefined;
    transcript.append({ type: 'assistant', text, reasoning, replay, calls, repeat });
    if (reply.truncated) {
      host.tell('The reply stopped at the output limit. Ask it to continue.', { level: 'warning' });
    }
    this.#usage.count(request, reply, await contextWindow);

    if (calls.length === 0) return { toolsCalled: false, answer: repeat || !text.trim() ? undefined : text };
    await this.#calls.runAll(planned, step.signal);
    return { toolsCalled: true };
  }

  background(): void {
    this.#calls.background();
  }

  async #generate(
    model: Model,
    request: RequestContent,
    stream: ReplyStream,
    step: Step,
  ): Promise<ModelReply> {
    try {
      return await model.generate({
        ...request,
        signal: step.signal,
        onDelta: (channel, text) => {
          step.explain(undefined);
          stream.push(channel, text);
        },
        onRetry: ({ attempt, attempts, waitMs, reason }) => {
          stream.reset();
          step.explain(`${reason} · retry ${attempt} of ${attempts - 1} in ${Math.ceil(waitMs / 1000)}s`);
        },
      });
    } catch (error) {
      // The user has read this much, so the model is reminded that it said it.
      if (stream.text.trim())
        this.#parts.transcript.append({ type: 'assistant', text: stream.text, calls: [] });
      else stream.reset();
      throw error;
    } finally {
      step.explain(undefined);
    }
  }
}
