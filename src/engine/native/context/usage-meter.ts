import { z } from 'zod';
import { estimateRequestTokens, estimateTokens } from '../../../model/tokens.ts';
import { type Usage, usageSchema } from '../../../protocol/event.ts';
import type { SessionHost, Slot } from '../../../protocol/feature.ts';
import type { ModelReply, ModelRequest } from '../../../protocol/model.ts';

const UNUSED: Usage = { inputTokens: 0, outputTokens: 0, cachedTokens: 0, contextTokens: 0 };

const calibrationSchema = z.object({ model: z.string().optional(), density: z.number() });

export type RequestContent = Pick<ModelRequest, 'system' | 'items' | 'tools'>;

/** Adds up what the session has cost, estimating where the server does not say. */
export class UsageMeter {
  readonly #host: SessionHost;
  readonly #stored: Slot<Usage>;
  readonly #calibration: Slot<z.infer<typeof calibrationSchema>>;

  constructor(host: SessionHost) {
    this.#host = host;
    this.#stored = host.slot('usage', usageSchema);
    this.#calibration = host.slot('calibration', calibrationSchema);
  }

  get usage(): Usage {
    return this.#stored.get() ?? UNUSED;
  }

  /** The server's tokens to one estimated. At least 1: a low count may be that of a truncated request. */
  get density(): number {
    const known = this.#calibration.get();
    return known && known.model === this.#host.info.model ? known.density : 1;
  }

  /** The window that this model had when it last replied in this session. */
  get lastWindow(): number | undefined {
    return this.#calibration.get()?.model === this.#host.info.model ? this.usage.contextWindow : undefined;
  }

  /** What the server can be expected to count. */
  sizeOf(request: RequestContent): number {
    return Math.round(estimateRequestTokens(request) * this.density);
  }

  /** Tells the client of a resumed session. */
  announce(): void {
    const usage = this.#stored.get();
    if (usage) this.#host.emit({ type: 'usage', usage });
  }

  /** Counts a step of the conversation. */
  count(request: RequestContent, reply: ModelReply, contextWindow: number): void {
    const { inputTokens, outputTokens } = costOf(request, reply);
    const density = Math.max(1, inputTokens / estimateRequestTokens(request));
    this.#host.atomically(() => {
      this.#calibration.set({ model: this.#host.info.model, density });
      this.countAside(request, reply);
      this.#stored.set({ ...this.usage, contextTokens: inputTokens + outputTokens, contextWindow });
    });
    this.announce();
  }

  /** Counts a request that is no part of the conversation. */
  countAside(request: RequestContent, reply: ModelReply): void {
    const before = this.usage;
    const cost = costOf(request, reply);
    this.#stored.set({
      ...before,
      inputTokens: before.inputTokens + cost.inputTokens,
      outputTokens: before.outputTokens + cost.outputTokens,
      cachedTokens: before.cachedTokens + cost.cachedTokens,
    });
    if (reply.warning) this.#host.tell(reply.warning, { level: 'warning' });
  }

  /** The conversation has changed size without being sent. */
  resize(request: RequestContent, contextWindow: number): void {
    this.#stored.set({ ...this.usage, contextTokens: this.sizeOf(request), contextWindow });
    this.announce();
  }
}

function costOf(request: RequestContent, reply: ModelReply): NonNullable<ModelReply['usage']> {
  return (
    reply.usage ?? {
      inputTokens: estimateRequestTokens(request),
      outputTokens: estimateTokens(reply.text + JSON.stringify(reply.calls)),
      cachedTokens: 0,
    }
  );
}
