import type { DriverListener, UsageReport } from '../../../protocol/driver.ts';
import { type Fields, fieldsOf, numberOf, stringOf } from '../../../system/fields.ts';
import { log } from '../../../system/log.ts';
import type { ClaudeControl } from './control.ts';

/**
 * Tells the listener what Claude uses: each reply as it comes, and at the end of a turn Claude's own figures, which
 * include requests that it never shows. Those figures are running totals.
 */
export class ClaudeAccount {
  readonly #control: ClaudeControl;
  readonly #listener: DriverListener;
  /** The totals by model. Unknown at first in a resumed session, where Claude starts from earlier ones. */
  #totals: Fields | undefined;
  #session: unknown;
  #hasReplied = false;
  #isAsking = false;
  #started: Fields = {};
  /** A sub-agent's message comes once for each of its blocks. */
  readonly #counted = new Set<unknown>();

  constructor(control: ClaudeControl, listener: DriverListener, { isResumed }: { isResumed: boolean }) {
    this.#control = control;
    this.#listener = listener;
    this.#totals = isResumed ? undefined : {};
  }

  open(): void {
    if (this.#totals) return;
    void this.#askTotals().then((totals) => {
      if (!this.#hasReplied) this.#totals ??= totals;
    });
  }

  hear(event: Fields): void {
    const streamed = event.type === 'stream_event' && !event.parent_tool_use_id ? fieldsOf(event.event) : {};
    if (streamed.type === 'message_start') this.#started = fieldsOf(streamed.message);
    if (streamed.type === 'message_delta') this.#countReply(fieldsOf(streamed.usage));
    if (event.type === 'assistant' && event.parent_tool_use_id) this.#countSubAgent(fieldsOf(event.message));
    if (streamed.type === 'message_stop') void this.#catchUp();
    if (event.type !== 'result') return;
    // `/clear` starts another session, and with it other totals.
    if (event.session_id !== (this.#session ?? event.session_id)) this.#totals = undefined;
    this.#session = event.session_id;
    this.#settle(fieldsOf(event.modelUsage));
  }

  #countReply(final: Fields): void {
    this.#hasReplied = true;
    const use = usageOf(this.#started, final);
    this.#listener.usage({ ...use, turn: true, contextTokens: use.inputTokens + use.outputTokens });
  }

  #countSubAgent(message: Fields): void {
    if (this.#counted.has(message.id)) return;
    this.#counted.add(message.id);
    this.#listener.usage({ ...usageOf(message), bySubAgent: true });
    void this.#catchUp();
  }

  async #catchUp(): Promise<void> {
    if (this.#isAsking || !this.#listener.needsCost?.()) return;
    this.#isAsking = true;
    const before = this.#totals;
    const totals = await this.#askTotals({ detached: true });
    this.#isAsking = false;
    // The end of the turn may have brought newer ones meanwhile.
    if (totals && this.#totals === before) this.#settle(totals);
  }

  /** Nothing from a version that lacks the request. A `detached` one does not hold up an interrupt. */
  async #askTotals(options?: { detached: boolean }): Promise<Fields | undefined> {
    try {
      const { session } = await this.#control.request({
        subtype: 'get_usage',
        skip_behaviors: true,
        ...options,
      });
      const { model_usage: totals } = fieldsOf(session);
      return totals === undefined ? undefined : fieldsOf(totals);
    } catch (error) {
      log('claude-usage', { error });
      return undefined;
    }
  }

  #settle(totals: Fields): void {
    // A turn that failed early has none.
    if (Object.keys(totals).length === 0) return;
    const before = this.#totals;
    this.#totals = totals;
    const account = before && Object.keys(totals).map((model) => growthOf(model, totals, before));
    // Totals that fell have started again, from a point that is not known.
    const isSound = account?.every(({ inputTokens = 0, cost = 0 }) => inputTokens >= 0 && cost >= 0);
    this.#listener.settleUsage?.(isSound ? account : undefined);
  }
}

function usageOf(
  message: Fields,
  final: Fields = {},
): UsageReport & { inputTokens: number; outputTokens: number } {
  const first = fieldsOf(message.usage);
  const tokens = (kind: string): number => numberOf(final[kind]) ?? numberOf(first[kind]) ?? 0;
  const cachedTokens = tokens('cache_read_input_tokens');
  const cacheWriteTokens = tokens('cache_creation_input_tokens');
  return {
    model: stringOf(message.model),
    inputTokens: tokens('input_tokens') + cacheWriteTokens + cachedTokens,
    cachedTokens,
    cacheWriteTokens,
    longCacheWriteTokens: numberOf(fieldsOf(first.cache_creation).ephemeral_1h_input_tokens),
    outputTokens: tokens('output_tokens'),
  };
}

function growthOf(model: string, totals: Fields, before: Fields): UsageReport {
  const now = fieldsOf(totals[model]);
  const growth = (key: string): number =>
    (numberOf(now[key]) ?? 0) - (numberOf(fieldsOf(before[model])[key]) ?? 0);
  const cachedTokens = growth('cacheReadInputTokens');
  const cacheWriteTokens = growth('cacheCreationInputTokens');
  return {
    model: model.replace(/\[\w+\]$/, ''),
    inputTokens: growth('inputTokens') + cachedTokens + cacheWriteTokens,
    cachedTokens,
    cacheWriteTokens,
    outputTokens: growth('outputTokens'),
    // For a model that it does not know, Claude charges another's price.
    cost: now.costBasis === 'unknown' || now.costUSD === undefined ? undefined : growth('costUSD'),
  };
}
