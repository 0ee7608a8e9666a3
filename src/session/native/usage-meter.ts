import { estimateRequestTokens, estimateTokens } from '../../model/tokens.ts';
import { type Usage, usageSchema } from '../../protocol/event.ts';
import type { SessionHost, Slot } from '../../protocol/feature.ts';
import type { ModelReply, ModelRequest } from '../../protocol/model.ts';

const UNUSED: Usage = { inputTokens: 0, outputTokens: 0, cachedTokens: 0, contextTokens: 0 };

export type RequestContent = Pick<ModelRequest, 'system' | 'items' | 'tools'>;

/** Adds up what the session has cost, estimating where the server does not say. */
export class UsageMeter {
  readonly #host: SessionHost;
  readonly #stored: Slot<Usage>;

  constructor(host: SessionHost) {
    this.#host = host;
    this.#stored = host.slot('usage', usageSchema);
  }

  count(request: RequestContent, reply: ModelReply, contextWindow: number): void {
    const before = this.#stored.get() ?? UNUSED;
    const { inputTokens, outputTokens, cachedTokens } = reply.usage ?? {
      inputTokens: estimateRequestTokens(request),
      outputTokens: estimateTokens(reply.text + JSON.stringify(reply.calls)),
      cachedTokens: 0,
    };
    const usage: Usage = {
      inputTokens: before.inputTokens + inputTokens,
      outputTokens: before.outputTokens + outputTokens,
      cachedTokens: before.cachedTokens + cachedTokens,
      contextTokens: inputTokens + outputTokens,
      contextWindow,
    };
    this.#stored.set(usage);
    this.#host.emit({ type: 'usage', usage });
    if (reply.warning) this.#host.tell(reply.warning, { level: 'warning' });
  }
}
