import { z } from 'zod';
import { estimateRequestTokens, estimateTokens } from '../../../model/tokens.ts';
import type { UsageReport } from '../../../protocol/driver.ts';
import type { Usage } from '../../../protocol/event.ts';
import type { SessionHost, Slot } from '../../../protocol/feature.ts';
import type { ModelReply, ModelRequest } from '../../../protocol/model.ts';
import { UsageTally } from '../../usage-tally.ts';

const calibrationSchema = z.object({ model: z.string().optional(), density: z.number() });

export type RequestContent = Pick<ModelRequest, 'system' | 'items' | 'tools'>;

/** Measures requests in tokens, estimating where the server does not say, and has them tallied. */
export class UsageMeter {
  readonly #host: SessionHost;
  readonly #tally: UsageTally;
  readonly #calibration: Slot<z.infer<typeof calibrationSchema>>;

  constructor(host: SessionHost) {
    this.#host = host;
    this.#tally = new UsageTally(host);
    this.#calibration = host.slot('calibration', calibrationSchema);
  }

  get usage(): Usage {
    return this.#tally.usage;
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

  /** Counts a step of the conversation. */
  count(request: RequestContent, reply: ModelReply, contextWindow: number): void {
    const { inputTokens, outputTokens } = tokensUsed(request, reply);
    const density = Math.max(1, inputTokens / estimateRequestTokens(request));
    this.#calibration.set({ model: this.#host.info.model, density });
    this.#add(request, reply, { turn: true, contextTokens: inputTokens + outputTokens, contextWindow });
  }

  /** Counts a request that is no part of the conversation. */
  countAside(request: RequestContent, reply: ModelReply): void {
    this.#add(request, reply);
  }

  /** The conversation has changed size without being sent. */
  resize(request: RequestContent, contextWindow: number): void {
    this.#tally.add({ contextTokens: this.sizeOf(request), contextWindow });
  }

  #add(request: RequestContent, reply: ModelReply, context?: UsageReport): void {
    this.#tally.add({ ...tokensUsed(request, reply), ...context, model: reply.model }, reply.listPrice);
    if (reply.warning) this.#host.tell(reply.warning, { level: 'warning' });
  }
}

function tokensUsed(request: RequestContent, reply: ModelReply): NonNullable<ModelReply['usage']> {
  return (
    reply.usage ?? {
      inputTokens: estimateRequestTokens(request),
      outputTokens: estimateTokens(reply.text + JSON.stringify(reply.calls)),
      cachedTokens: 0,
    }
  );
}
