import { allowanceOf, tightest } from '../../../model/allowance.ts';
import { MAX_WAIT_MS, readUsageLimit, type UsageLimit } from '../../../model/usage-limit.ts';
import type { DriverListener } from '../../../protocol/driver.ts';
import { type Fields, fieldsOf, numberOf, stringOf } from '../../../system/fields.ts';

const NAMES = new Map<unknown, string>([
  ['five_hour', '5-hour'],
  ['seven_day', 'weekly'],
  ['seven_day_opus', 'weekly Opus'],
  ['seven_day_sonnet', 'weekly Sonnet'],
  ['overage', 'extra usage'],
]);

/** Follows what Claude says of the account's allowance, to tell a usage limit from any other failure. */
export class ClaudeLimits {
  readonly #listener: DriverListener;
  /** Claude reports it only when it changes, so it outlasts the turn. */
  #rejection: UsageLimit | undefined;
  /** The kind of API error that ended this turn. */
  #apiError: unknown;
  #hasRetried = false;

  constructor(listener: DriverListener) {
    this.#listener = listener;
  }

  /** Returns the limit that ends the turn, if this event shows one. */
  hear(event: Fields): UsageLimit | undefined {
    if (event.type === 'rate_limit_event') this.#note(fieldsOf(event.rate_limit_info));
    if (event.type === 'assistant' && !event.parent_tool_use_id) this.#apiError = event.error;
    if (event.subtype === 'api_retry') return this.#retrying(event);
    if (event.type !== 'result') return undefined;
    const limit = event.is_error ? this.#behind(event) : undefined;
    this.#apiError = undefined;
    this.#hasRetried = false;
    return limit;
  }

  #note(info: Fields): void {
    const name = NAMES.get(info.rateLimitType) ?? 'usage';
    // It says `rejected` after any 429 that it gives up on, but names no limit for a passing one.
    const isRejected = info.status === 'rejected' && info.rateLimitType !== undefined;
    const current = allowanceOf(name, isRejected ? 1 : numberOf(info.utilization), info.resetsAt);
    const windows = Object.entries(fieldsOf(info.unifiedWindows)).flatMap(([type, window]) => {
      const { utilization, resetsAt } = fieldsOf(window);
      return allowanceOf(NAMES.get(type) ?? 'usage', numberOf(utilization), resetsAt);
    });
    // Paid extra usage carries on past a limit.
    this.#rejection = isRejected && !info.isUsingOverage ? current[0] : undefined;
    this.#listener.allowance?.(tightest([...current, ...windows]));
  }

  /** It can be set to wait out a limit by itself, however long that takes. */
  #retrying({ error, retry_delay_ms: delay }: Fields): UsageLimit | undefined {
    this.#hasRetried = true;
    const waitMs = numberOf(delay) ?? 0;
    if (error !== 'rate_limit') return undefined;
    if (this.#rejection?.resetsAt && this.#rejection.resetsAt > Date.now()) return this.#rejection;
    return waitMs >= MAX_WAIT_MS ? { name: 'usage', resetsAt: Date.now() + waitMs } : undefined;
  }

  #behind({ result, api_error: cause }: Fields): UsageLimit | undefined {
    const words = stringOf(result) ?? '';
    if (this.#apiError === 'billing_error') return { name: 'credit' };
    if (this.#apiError !== 'rate_limit') return undefined;
    // With an API key it reports no allowance, and gives up at once only when it is asked for a long wait.
    const isSpent = cause === 'usage_limit_reached' || (!this.#hasRetried && /Request rejected/.test(words));
    return this.#rejection ?? readUsageLimit(words) ?? (isSpent ? { name: 'usage' } : undefined);
  }
}
