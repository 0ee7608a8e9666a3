import { z } from 'zod';
import type { Supervisor } from '../../agents/supervisor.ts';
import { loadPrices } from '../../model/prices.ts';
import type { AgentEvent, BudgetStop, EventOf } from '../../protocol/event.ts';
import type { Feature, SessionHost, SlashCommand, Slot } from '../../protocol/feature.ts';
import type { Spend } from '../../protocol/spending.ts';
import type { SessionFlags } from '../../protocol/target.ts';
import { agentNamed } from '../../registry/agents.ts';
import { SessionUsage } from '../../store/session-usage.ts';
import { parseMaxCost, parseMaxTurns } from '../../system/budget-values.ts';
import { dollars, totalOf } from '../../system/spending.ts';
import { oneLine, plural } from '../../system/text.ts';

const budgetSchema = z.object({
  /** A limit of 0 is none. */
  maxCost: z.number().optional(),
  /** What the session had cost when `maxCost` was set. */
  costBefore: z.number().optional(),
  maxTurns: z.number().optional(),
  /** The model's replies since the user last spoke. */
  turns: z.number().optional(),
});
type StoredBudget = z.infer<typeof budgetSchema>;

interface BudgetOptions {
  flags: Pick<SessionFlags, 'maxCost' | 'maxTurns'>;
  supervisor: Pick<Supervisor, 'all'>;
  /** The server of baton's own model. */
  baseUrl(): string | undefined;
}

/**
 * `--max-cost` and `--max-turns`. A run is stopped where the model would be asked again, so calls finish and a last
 * answer stands. Only sub-agents, which spend meanwhile, are cut off as soon as the money is gone.
 */
export class Budget implements Feature {
  readonly #host: SessionHost;
  readonly #options: BudgetOptions;
  readonly #usage: SessionUsage;
  readonly #slot: Slot<StoredBudget>;
  readonly #warned = new Set<string>();
  readonly #runningCalls = new Set<string>();
  #budget: StoredBudget = {};
  /** The calls have ended, and the model has yet to reply to them. */
  #isBetweenTurns = false;
  /** Whether the latest reply has been counted. Codex reports one after its calls, and others before them. */
  #isCounted = false;
  /** Stands in for turns with an agent that does not report each reply. */
  #roundsOfCalls = 0;
  #unpriced = new Map<string, number>();

  constructor(host: SessionHost, options: BudgetOptions) {
    this.#host = host;
    this.#options = options;
    this.#usage = new SessionUsage(host);
    this.#slot = host.slot('budget', budgetSchema);
  }

  get limitsCost(): boolean {
    return Boolean(this.#budget.maxCost);
  }

  open(): void {
    this.#budget = this.#slot.get() ?? {};
    this.#unpriced = unpricedTokens(this.#usage.all);
    const { maxCost, maxTurns } = this.#options.flags;
    if (maxCost || (maxCost === 0 && this.#budget.maxCost)) this.#save({ maxCost, costBefore: this.#cost });
    if (maxTurns || (maxTurns === 0 && this.#budget.maxTurns)) this.#save({ maxTurns });
    void this.#checkPrice();
  }

  commands(): SlashCommand[] {
    const setting = (change: (argument: string) => StoredBudget) => (argument: string) => {
      if (argument) this.#save(change(argument));
      this.#host.tell(this.#describe(), { passing: true });
      return this.#checkPrice();
    };
    return [
      {
        name: 'max-cost',
        argument: '[dollars|off]',
        summary: 'Stop once this much more is spent',
        run: setting((text) => ({ maxCost: parseMaxCost(text, '/max-cost'), costBefore: this.#cost })),
      },
      {
        name: 'max-turns',
        argument: '[count|off]',
        summary: 'Stop a run after this many replies',
        run: setting((text) => ({ maxTurns: parseMaxTurns(text, '/max-turns') })),
      },
    ];
  }

  beforeStep(): void {
    this.#stopIf(this.#outOfMoney() ?? this.#outOfTurns());
  }

  observe(event: AgentEvent): void {
    switch (event.type) {
      case 'session-info':
        return void this.#checkPrice();
      case 'accepted':
        return this.#resetTurns();
      case 'delta':
        return this.#replyBegins();
      case 'item':
        return this.#followCalls(event);
      case 'usage':
        return this.#count(event);
      case 'run-end':
        this.#checkUnpriced();
        this.#runningCalls.clear();
        this.#isBetweenTurns = this.#isCounted = false;
        // After a failure, another agent may go on with the same request.
        if (event.outcome === 'done' || event.limit) this.#resetTurns();
    }
  }

  get #cost(): number {
    return totalOf(this.#usage.all).cost ?? 0;
  }

  get #spent(): number {
    return Math.max(0, this.#cost - (this.#budget.costBefore ?? 0));
  }

  /** Another vendor's agent takes all its turns within one step, so the gaps between them are found from its calls. */
  #followCalls({ item }: EventOf<'item'>): void {
    if (item.type === 'assistant') {
      this.#replyBegins();
      for (const { id } of item.calls) this.#runningCalls.add(id);
    }
    if (item.type !== 'tool' || !this.#runningCalls.delete(item.callId)) return;
    if (this.#runningCalls.size > 0 || item.status === 'interrupted') return;
    this.#isBetweenTurns = true;
    this.#roundsOfCalls++;
    this.beforeStep();
  }

  #replyBegins(): void {
    if (this.#isBetweenTurns) this.#isBetweenTurns = this.#isCounted = false;
  }

  #count({ usage, cause }: EventOf<'usage'>): void {
    const { maxTurns, turns = 0 } = this.#budget;
    if (cause === 'turn') {
      if (this.#isCounted) this.#replyBegins();
      this.#isCounted = true;
      if (maxTurns) this.#save({ turns: turns + 1 });
    }
    // An agent that reports its own cost does so a little later, so a missing one is no reason to warn yet.
    if (!usage.spending?.some(({ agent, cost }) => cost === null && reportsCost(agent)))
      this.#checkUnpriced();
    if (this.#isBetweenTurns) this.beforeStep();
    else if (cause === 'sub-agent') this.#stopIf(this.#outOfMoney());
  }

  #outOfMoney(): BudgetStop | undefined {
    const { maxCost } = this.#budget;
    if (!maxCost || this.#spent < maxCost) return undefined;
    const error = `Stopped at --max-cost ${dollars(maxCost)}, with ${dollars(this.#spent)} spent. The work is not finished. To go on, allow more with /max-cost or --max-cost.`;
    return { limit: 'max-cost', error };
  }

  #outOfTurns(): BudgetStop | undefined {
    const { maxTurns, turns } = this.#budget;
    if (!maxTurns || (turns || this.#roundsOfCalls) < maxTurns) return undefined;
    const error = `Stopped at --max-turns ${maxTurns}. The work is not finished. To go on, send another message.`;
    return { limit: 'max-turns', error };
  }

  #stopIf(stop: BudgetStop | undefined): void {
    if (!stop) return;
    this.#isBetweenTurns = false;
    this.#host.interrupt(stop);
    // Later, because the event being observed may be one that a child is still handling.
    queueMicrotask(() => {
      for (const child of this.#options.supervisor.all) if (child.active) void child.stop(`--${stop.limit}`);
    });
  }

  #resetTurns(): void {
    this.#roundsOfCalls = 0;
    if (this.#budget.turns) this.#save({ turns: 0 });
  }

  /** Warns before anything is spent. */
  async #checkPrice(): Promise<void> {
    const { agent, model } = this.#host.info;
    if (!this.limitsCost || !model || reportsCost(agent)) return;
    const baseUrl = agent === 'baton' ? this.#options.baseUrl() : undefined;
    const costOf = await loadPrices();
    if (costOf({ model, baseUrl }, { inputTokens: 1, cachedTokens: 0, outputTokens: 1 }) === undefined)
      this.#warnOfPrice(model, agent === 'baton' ? '' : `, unless ${agent} reports a cost itself`);
  }

  /** Warns of what could not be foreseen, such as a sub-agent's model. */
  #checkUnpriced(): void {
    const before = this.#unpriced;
    this.#unpriced = unpricedTokens(this.#usage.all);
    if (!this.limitsCost) return;
    for (const [name, tokens] of this.#unpriced)
      if (tokens > (before.get(name) ?? 0)) this.#warnOfPrice(name);
  }

  #warnOfPrice(model: string, unless = ''): void {
    if (this.#warned.has(model)) return;
    this.#warned.add(model);
    const text = `The price of ${oneLine(model)} is unknown, so --max-cost cannot count what it uses${unless}. --max-turns needs no price.`;
    this.#host.tell(text, { level: 'warning' });
  }

  #describe(): string {
    const { maxCost, maxTurns } = this.#budget;
    const cost = maxCost
      ? `${dollars(this.#spent)} of ${dollars(maxCost)} is spent.`
      : 'There is no limit on cost.';
    return `${cost} ${maxTurns ? `A run may take ${plural(maxTurns, 'turn')}.` : 'There is no limit on turns.'}`;
  }

  #save(change: StoredBudget): void {
    this.#budget = { ...this.#budget, ...change };
    this.#slot.set(this.#budget);
  }
}

function reportsCost(agent: string): boolean {
  return agentNamed(agent)?.driver?.reportsCost === true;
}

/** By model. */
function unpricedTokens(spending: readonly Spend[]): Map<string, number> {
  const tokens = new Map<string, number>();
  for (const { agent, model = agent, cost, inputTokens, outputTokens } of spending)
    if (cost === null) tokens.set(model, (tokens.get(model) ?? 0) + inputTokens + outputTokens);
  return tokens;
}
