import { loadPrices, type PriceList } from '../model/prices.ts';
import type { UsageReport } from '../protocol/driver.ts';
import type { Usage } from '../protocol/event.ts';
import type { SessionHost } from '../protocol/feature.ts';
import type { DailySpend } from '../protocol/spending.ts';
import { SessionUsage } from '../store/session-usage.ts';
import { dayOf } from '../store/spending.ts';
import { merged } from '../system/spending.ts';

/** Adds up what the session's own agent uses, whichever engine runs it. */
export class UsageTally {
  readonly #host: SessionHost;
  readonly #stored: SessionUsage;
  /** The spending without the estimates that the agent's own figures may yet replace. */
  #beforeEstimates: DailySpend[] | undefined;
  #prices: PriceList | undefined;

  constructor(host: SessionHost) {
    this.#host = host;
    this.#stored = new SessionUsage(host);
  }

  get usage(): Usage {
    return this.#stored.counts;
  }

  /** Whether the session's model has a list price, once those are loaded. */
  get hasListPrice(): boolean {
    return this.#listPriceOf({}) !== undefined;
  }

  /** For another vendor's agent. baton's own client prices each reply itself, since it knows the server. */
  async loadPrices(): Promise<void> {
    this.#prices ??= await loadPrices();
  }

  /** `listPrice` stands in, as an estimate, if the report has no cost. */
  add(report: UsageReport, listPrice = this.#listPriceOf(report)): void {
    const { counts, own } = this.#stored;
    const sum = (key: 'inputTokens' | 'outputTokens' | 'cachedTokens'): number =>
      counts[key] + (report.bySubAgent ? 0 : (report[key] ?? 0));
    this.#beforeEstimates ??= own;
    this.#stored.save(merged([...own, ...this.#spendOf(report, listPrice)]), {
      inputTokens: sum('inputTokens'),
      outputTokens: sum('outputTokens'),
      cachedTokens: sum('cachedTokens'),
      contextTokens: report.contextTokens ?? counts.contextTokens,
      contextWindow: report.contextWindow ?? counts.contextWindow,
    });
    this.#stored.announce(report.turn ? 'turn' : report.bySubAgent ? 'sub-agent' : undefined);
  }

  /** Puts the agent's own account in place of what was added since the last one. With none, the estimates stand. */
  settle(account?: readonly UsageReport[]): void {
    const before = this.#beforeEstimates;
    this.#beforeEstimates = undefined;
    if (!account) return;
    const spends = account.flatMap((report) => this.#spendOf(report));
    this.#stored.save(merged([...(before ?? this.#stored.own), ...spends]), this.#stored.counts);
    this.#stored.announce();
  }

  #listPriceOf({ model = this.#host.info.model, ...use }: UsageReport): number | undefined {
    const { inputTokens = 0, cachedTokens = 0, outputTokens = 0 } = use;
    return model ? this.#prices?.({ model }, { ...use, inputTokens, cachedTokens, outputTokens }) : undefined;
  }

  #spendOf(report: UsageReport, listPrice?: number): DailySpend[] {
    const { inputTokens = 0, cachedTokens = 0, cacheWriteTokens = 0, outputTokens = 0, cost } = report;
    if (inputTokens + outputTokens === 0 && !cost) return [];
    const { agent, model } = this.#host.info;
    return [
      {
        day: dayOf(Date.now()),
        agent,
        model: report.model ?? model,
        inputTokens,
        cachedTokens,
        cacheWriteTokens,
        outputTokens,
        cost: cost ?? listPrice ?? null,
        estimated: cost === undefined && listPrice !== undefined,
      },
    ];
  }
}
