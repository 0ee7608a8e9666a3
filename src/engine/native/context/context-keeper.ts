import { UNLOADED_WINDOW } from '../../../model/model-spec.ts';
import { estimateRequestTokens, COMPACT_AT, clipToTokens, tokensOf } from '../../../model/tokens.ts';
import { type ContextOverflowError, messageOf, UsageLimitError, UserError } from '../../../system/errors.ts';
import type { Model } from '../../../protocol/model.ts';
import type { Tool } from '../../../protocol/tool.ts';
import type { Item } from '../../../protocol/transcript.ts';
import { retryDetail, type SessionParts, type Step } from '../../../session/engine.ts';
import { type ContextBudget, budgetFor } from './budget.ts';
import { Pruner } from './pruner.ts';
import { type HistorySplit, split } from './split.ts';
import { summarise } from './summarise.ts';
import { type Prefix, ToolList, type ToolSources } from './tool-list.ts';
import { UsageMeter } from './usage-meter.ts';

export const COMPACTING = 'compacting';
/** No tokeniser is further from the estimate than this, so a wilder count does not shrink the budget more. */
const HIGHEST_DENSITY = 3;

interface ContextSources extends ToolSources {
  model(): Model;
  system(): Promise<string>;
}

export interface NextRequest {
  system: string;
  tools: Tool[];
  items: Item[];
}

/** The step or exclusive task that waits for a compaction. */
export type CompactionCaller = Pick<Step, 'signal' | 'explain'>;

/** Keeps what is sent to the model inside its window. The stored history is only ever added to. */
export class ContextKeeper {
  readonly meter: UsageMeter;
  readonly #parts: SessionParts;
  readonly #sources: ContextSources;
  readonly #pruner: Pruner;
  readonly #tools: ToolList;
  /** The last item there was when compaction last succeeded or failed. */
  #triedAt: string | undefined;

  constructor(parts: SessionParts, sources: ContextSources) {
    this.#parts = parts;
    this.#sources = sources;
    this.#pruner = new Pruner(parts.host);
    this.#tools = new ToolList(parts, sources);
    this.meter = new UsageMeter(parts.host);
  }

  /** The request as it would go out now. */
  async nextRequest(): Promise<NextRequest> {
    const prefix = await this.#prefix();
    return {
      system: prefix.system,
      tools: this.#tools.list(prefix),
      items: this.#pruner.apply(this.#parts.transcript.context()),
    };
  }

  async window(): Promise<number> {
    const window = await this.#sources.model().contextWindow();
    // A resumed session knows better than that guess, by which it would prune and compact for nothing.
    return window === UNLOADED_WINDOW ? (this.meter.lastWindow ?? window) : window;
  }

  /** Prunes, and compacts if the window is still too full. Only an interrupt or a usage limit stops the request going out. */
  async makeRoom(caller: CompactionCaller): Promise<void> {
    this.#tools.fix(await this.#prefix());
    const request = await this.nextRequest();
    // A first request has nothing to give up.
    if (!request.items.some(({ type }) => type === 'assistant')) return;
    const budget = this.#budget(request, await this.window());
    const due = await this.dueSplit(this.#prune(request, budget) ? await this.nextRequest() : request);
    if (!due) return;
    try {
      await this.#compact(due, budget, caller);
    } catch (error) {
      caller.signal.throwIfAborted();
      if (error instanceof UsageLimitError) throw error;
      this.#parts.host.tell(messageOf(error), { level: 'warning' });
    }
  }

  /** What to summarise, if the window is too full and enough is new for another try to help. */
  async dueSplit(request: NextRequest): Promise<HistorySplit | undefined> {
    const window = await this.window();
    if (this.meter.sizeOf(request) < window * COMPACT_AT) return undefined;
    const { items } = request;
    const budget = this.#budget(request, window);
    const added = items.slice(items.findIndex(({ id }) => id === this.#triedAt) + 1);
    const growth = tokensOf(added.filter(({ type }) => type !== 'summary'));
    return this.#triedAt && growth < budget.growth ? undefined : split(items, budget.recent);
  }

  /** Shrinks a request that the server refused, or throws the refusal if nothing is left to give up. */
  async recover(refusal: ContextOverflowError, caller: CompactionCaller): Promise<void> {
    const request = await this.nextRequest();
    // Whatever the window is said to be, it is smaller than this request.
    const budget = this.#budget(request, Math.min(await this.window(), this.meter.sizeOf(request)));
    const pruned = this.#prune(request, budget);
    const parts = split((await this.nextRequest()).items, budget.recent, true);
    if (parts) await this.#compact(parts, budget, caller);
    else if (!pruned) throw refusal;
  }

  /** Compacts however full the window is. Says whether there was anything to summarise. */
  async compactNow(focus: string | undefined, caller: CompactionCaller): Promise<boolean> {
    const request = await this.nextRequest();
    const budget = this.#budget(request, await this.window());
    const parts = split(request.items, budget.recent);
    if (parts) await this.#compact(parts, budget, caller, { focus });
    return parts !== undefined;
  }

  async #prefix(): Promise<Prefix> {
    const [system, window] = await Promise.all([this.#sources.system(), this.window()]);
    const [first] = this.#parts.transcript.context();
    return { system, window, summaryId: first?.type === 'summary' ? first.id : undefined };
  }

  #budget(request: NextRequest, window: number): ContextBudget {
    const preamble = estimateRequestTokens({ ...request, items: [] });
    return budgetFor(window / Math.min(this.meter.density, HIGHEST_DENSITY), preamble);
  }

  #prune({ tools }: NextRequest, budget: ContextBudget): boolean {
    return this.#pruner.prune(this.#parts.transcript.context(), tools, budget);
  }

  /** Stores one item, at the very end, so that a failure, an interrupt or a crash changes nothing. */
  async #compact(
    { older, recent }: HistorySplit,
    budget: ContextBudget,
    caller: CompactionCaller,
    manual?: { focus?: string },
  ): Promise<void> {
    const { features } = this.#sources;
    const lastId = (recent.at(-1) ?? older.at(-1))?.id;
    try {
      const focuses = [manual?.focus];
      for (const feature of features)
        focuses.push(await feature.beforeCompact?.(manual ? 'manual' : 'auto', manual?.focus, caller.signal));
      const focus = focuses.filter(Boolean).join('\n') || undefined;
      const summary = await this.#summarise(older, budget, caller, focus);
      caller.signal.throwIfAborted();
      const text = [summary, ...this.#restated(recent, budget)].join('\n\n');
      this.#parts.transcript.append({ type: 'summary', text, keptFrom: recent[0]?.id });
      this.#triedAt = lastId;
    } catch (error) {
      caller.signal.throwIfAborted();
      if (error instanceof UsageLimitError) throw error;
      this.#triedAt = lastId;
      throw new UserError(`Could not compact, so the conversation is unchanged. ${messageOf(error)}`);
    } finally {
      caller.explain(undefined);
    }
    this.#tools.fix(await this.#prefix());
    this.meter.resize(await this.nextRequest(), await this.window());
    for (const feature of features) await feature.afterCompact?.(caller.signal);
  }

  async #summarise(
    items: Item[],
    budget: ContextBudget,
    { signal, explain }: CompactionCaller,
    focus?: string,
  ): Promise<string> {
    const model = this.#sources.model();
    return summarise({
      items,
      focus,
      budget,
      tools: (await this.nextRequest()).tools.map(({ name }) => name),
      ask: async (request, progress) => {
        const detail = progress > 0 ? `${COMPACTING} ${Math.floor(progress * 100)}%` : COMPACTING;
        explain(detail);
        const reply = await model.generate({
          ...request,
          signal,
          onDelta: () => explain(detail),
          onRetry: (retry) => explain(`${detail} · ${retryDetail(retry)}`),
        });
        this.meter.countAside(request, reply);
        return reply;
      },
    });
  }

  /** What is too important to leave to the summariser: the user's own words, and live state. */
  #restated(recent: readonly Item[], budget: ContextBudget): string[] {
    const isKept = recent.some(({ type }) => type === 'user');
    const latest = isKept ? undefined : this.#parts.transcript.latestMessage();
    const quoted = latest && clipToTokens(latest.text, budget.quotedRequest);
    return [
      ...(quoted ? [`## The user's latest message, word for word\n${quoted}`] : []),
      ...this.#sources.features.flatMap((feature) => feature.recap?.() ?? []),
    ];
  }
}
