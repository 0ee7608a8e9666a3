import { z } from 'zod';
import { type EventOf, type Usage, usageSchema } from '../protocol/event.ts';
import type { SessionHost, Slot } from '../protocol/feature.ts';
import { type DailySpend, type Spend, spendSchema } from '../protocol/spending.ts';
import { merged, totalOf } from '../system/spending.ts';
import { dayOf, earlierSpending, SPENDING_SLOT, spendingSchema } from './spending.ts';

const UNUSED: Usage = { inputTokens: 0, outputTokens: 0, cachedTokens: 0, contextTokens: 0 };

/** All that a session stores of what it and its sub-agents have used. It keeps nothing in memory. */
export class SessionUsage {
  readonly #host: SessionHost;
  readonly #counts: Slot<Usage>;
  readonly #own: Slot<DailySpend[]>;
  /** By the sub-agent's session id, since a later team may use a name again. */
  readonly #children: Slot<Record<string, Spend[]>>;

  constructor(host: SessionHost) {
    this.#host = host;
    this.#counts = host.slot('usage', usageSchema);
    this.#own = host.slot(SPENDING_SLOT, spendingSchema);
    this.#children = host.slot('sub-agent-spending', z.record(z.string(), z.array(spendSchema)));
  }

  get counts(): Usage {
    return this.#counts.get() ?? UNUSED;
  }

  get own(): DailySpend[] {
    const day = dayOf(Date.now());
    return (
      this.#own.get() ??
      earlierSpending(this.#host.info.agent, this.counts).map((spend) => ({ ...spend, day }))
    );
  }

  /** Its own use, and then each sub-agent's. */
  get all(): Spend[] {
    const own = this.own.map(({ day: _day, ...spend }) => spend);
    return merged([...own, ...Object.values(this.#children.get() ?? {}).flat()]);
  }

  save(own: DailySpend[], counts: Usage): void {
    this.#host.atomically(() => {
      this.#own.set(own);
      this.#counts.set(counts);
    });
  }

  /** A child reports its totals, its own children included, so hearing one again counts nothing twice. */
  saveChild(child: { sessionId: string; handle: string; agent?: string }, usage: Usage): void {
    const spending = usage.spending ?? earlierSpending(child.agent ?? 'baton', usage);
    const named = merged(spending.map((spend) => ({ ...spend, subAgent: child.handle })));
    this.#children.set({ ...this.#children.get(), [child.sessionId]: named });
    this.announce('sub-agent');
  }

  announce(cause?: EventOf<'usage'>['cause']): void {
    const spending = this.all;
    if (spending.length === 0 && !this.#counts.get()) return;
    const usage = { ...this.counts, spending, total: totalOf(spending) };
    this.#host.emit({ type: 'usage', usage, ...(cause && { cause }) });
  }
}
