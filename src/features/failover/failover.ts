import { randomUUID } from 'node:crypto';
import { z } from 'zod';
import type { AgentSwitch, Answerer } from '../../engine/agent-switch.ts';
import type { AgentEvent } from '../../protocol/event.ts';
import type { Feature, Slot } from '../../protocol/feature.ts';
import type { Engine, SessionParts, Step, StepResult } from '../../session/engine.ts';
import { FAILOVER_SLOT } from '../../store/store.ts';
import { describeFailure, messageOf, UsageLimitError, UserError } from '../../system/errors.ts';
import { oneLine } from '../../system/text.ts';
import { timeAhead } from '../../system/work-status.ts';
import { answererNamed } from './answerers.ts';
import { earliestReset, isSpent, limitsSchema, withLimit, withoutLimit } from './limits.ts';
import { askAtLimit, STOP, WAIT } from './question.ts';

const GO_ON =
  'The last turn was cut off before it was finished. Go on from where it stopped: check what was already done, ' +
  'and do not do it again. Then see to any later messages.';
const REMEDY =
  'To go on by itself at a limit, name other agents or profiles in your settings, as in fallback: [codex, local], ' +
  'or wait for the reset with fallback: [wait].';
const STOPPED = 'Stopped. A new message tries again, and /handoff goes on with another agent.';

const stateSchema = z.object({
  limits: limitsSchema,
  /** Who met the first limit and takes over again, then whom the user chose meanwhile. Empty once it has answered. */
  order: z.array(z.string()),
  /** The agent of the first in `order`. */
  home: z.string().optional(),
});
/** `waitUntil` is present while every choice is spent. */
type State = z.infer<typeof stateSchema> & { waitUntil?: number };

interface FailoverOptions {
  agents: AgentSwitch;
  /** All who could answer in this session. */
  available(): Promise<Answerer[]>;
  hasProfile(name: string): boolean;
  fallback(): string[];
  saveFallback(fallback: string[]): Promise<void>;
}

/** Takes each step with whoever can: another agent at a usage limit, and the first again after its reset. */
export class Failover implements Engine, Feature {
  readonly #parts: SessionParts;
  readonly #options: FailoverOptions;
  readonly #slot: Slot<State>;
  /** A slot of its own, because a fork inherits the rest but must not go on by itself. */
  readonly #wait: Slot<number | null>;
  #state: State;
  /** A stand-in that has yet to answer may not even be logged in, and must not end the run. */
  #isUntried = false;
  /** Whether a request has been left without its answer. */
  #isUnfinished = false;
  #waitingModel: string | undefined;
  #isClosing = false;

  constructor(parts: SessionParts, options: FailoverOptions) {
    this.#parts = parts;
    this.#options = options;
    this.#slot = parts.host.slot(FAILOVER_SLOT, stateSchema);
    this.#wait = parts.host.slot('failover-wait', z.number().nullable());
    this.#state = { limits: [], order: [], ...this.#slot.get(), waitUntil: this.#wait.get() ?? undefined };
  }

  get limitedUntil(): number | undefined {
    return this.#state.waitUntil;
  }

  open(): void {
    if (this.limitedUntil === undefined) return;
    this.#waitingModel = this.#parts.host.info.model;
    // A restart holds every message, but these were promised an answer after the reset.
    this.#parts.inbox.release();
  }

  observe(event: AgentEvent): void {
    if (event.type === 'run-end') this.#isUnfinished = event.outcome !== 'done';
    if (this.limitedUntil === undefined || this.#isClosing) return;
    if (event.type === 'run-end') this.#save({ waitUntil: undefined });
    if (event.type === 'session-info' && this.#waitingModel && event.info.model !== this.#waitingModel) {
      // Another model may have an allowance of its own.
      const limits = withoutLimit(this.#state.limits, this.#options.agents.answerer.name);
      this.#save({ limits, waitUntil: undefined });
      this.#goOn(`going on with ${event.info.model}`);
    }
  }

  async close(): Promise<void> {
    this.#isClosing = true;
  }

  background(): void {
    this.#options.agents.setup.engine.background();
  }

  async step(step: Step): Promise<StepResult> {
    const { agents } = this.#options;
    if (this.limitedUntil !== undefined) await this.#endWait();
    else if (!step.resultsWaiting) await this.#comeBack();
    try {
      this.#requireProfile();
      const result = await agents.setup.engine.step(step);
      if (!result.skipped) this.#noteAnswer(result);
      return result;
    } catch (error) {
      if (step.signal.aborted || !(error instanceof UsageLimitError || this.#isUntried)) throw error;
      await this.#failOver(error, step.signal);
      return { toolsCalled: false, skipped: true };
    }
  }

  /** The user's own change of agent, which no reset undoes. Only between steps. */
  async handOff(next: Answerer): Promise<void> {
    const { host, inbox, transcript } = this.#parts;
    const last = transcript.context().at(-1);
    // A limit is forgotten at its next answer, so this holds across a restart too.
    const wasCutOff = this.#state.limits.some(({ name }) => name === this.#options.agents.answerer.name);
    const goesOn = last && (this.#isUnfinished || wasCutOff || last.type === 'tool');
    await this.#options.agents.moveTo(next, () => {
      this.#save({ order: [], waitUntil: undefined });
      inbox.release();
      if (goesOn) this.#goOn(`${next.label} takes over`);
      else host.tell(`${next.label} answers your next message.`, { passing: !last });
    });
    this.#isUntried = false;
  }

  /** If the stand-in profile were gone, the session's own model would get the conversation, which nobody agreed to. */
  #requireProfile(): void {
    const { agents, hasProfile } = this.#options;
    const { profile } = agents.answerer;
    if (!profile || hasProfile(profile)) return;
    this.#isUntried = true;
    throw new UserError(`The profile "${oneLine(profile)}" is no longer in your settings.`);
  }

  async #failOver(error: unknown, signal: AbortSignal): Promise<void> {
    const { host, transcript } = this.#parts;
    const { agents, fallback } = this.#options;
    const { name, agent } = agents.answerer;
    const resetsAt = error instanceof UsageLimitError ? error.resetsAt : undefined;
    const reason = `${describeFailure(error)}${resetsAt ? ` It resets ${timeAhead(resetsAt)}.` : ''}`;
    const { limits, order } = this.#state;
    this.#isUntried = false;
    this.#save({
      limits: withLimit(limits, name, resetsAt, Date.now()),
      ...(!order[0] && { order: [name], home: agent }),
    });
    transcript.closeOpenCalls('The agent stopped before this call finished. It may have partly run.');

    const available = await this.#listAvailable();
    const isDecided = fallback().length > 0 && this.#earliestReset(available) !== undefined;
    const chosen =
      this.#preferred(available) ?? (isDecided ? WAIT : await this.#ask(reason, available, signal));
    signal.throwIfAborted();
    const waitUntil = this.#earliestReset(available);
    if (chosen === WAIT && waitUntil) {
      host.tell(reason, { level: 'warning' });
      this.#waitingModel = host.info.model;
      this.#save({ waitUntil });
      return host.emit({ type: 'failover', reason, from: name, resetsAt: waitUntil });
    }
    if (!chosen || chosen === WAIT || chosen === STOP) {
      // The user's next message tries it again: they may have bought more.
      if (this.#state.order[0] === name) this.#save({ order: [] });
      const remedy = fallback().length > 0 ? 'No fallback is left.' : REMEDY;
      throw new UserError(`${reason} ${chosen === STOP ? STOPPED : remedy}`);
    }
    await this.#moveTo(chosen, reason, () => {
      host.tell(reason, { level: 'warning' });
      this.#goOn(`${chosen.label} takes over`);
    });
    this.#isUntried = true;
  }

  async #ask(
    reason: string,
    available: Answerer[],
    signal: AbortSignal,
  ): Promise<Answerer | typeof WAIT | typeof STOP | undefined> {
    const { host } = this.#parts;
    const { fallback, saveFallback } = this.#options;
    const save = (names: string[]): Promise<void> =>
      saveFallback(names).catch((error: unknown) => host.tell(messageOf(error), { level: 'error' }));
    const others = available.filter((each) => !this.#isSpent(each.name));
    const question = { reason, others, resetsAt: this.#earliestReset(available), fallback: fallback(), save };
    const name = await askAtLimit(host, question, signal);
    if (name === WAIT || name === STOP) return name;
    if (name) this.#save({ order: [...this.#state.order, name] });
    return others.find((other) => other.name === name);
  }

  async #endWait(): Promise<void> {
    this.#state = { ...this.#state, waitUntil: undefined };
    const next = this.#preferred(await this.#listAvailable()) ?? this.#options.agents.answerer;
    await this.#moveTo(next, 'The limit has been reset.', () => {
      this.#save({});
      this.#goOn(`the limit has been reset · ${next.label} goes on`);
    });
  }

  /** Leaving an agent ends its background work, so that is waited for. */
  async #comeBack(): Promise<void> {
    const { agents, available } = this.#options;
    const [first] = this.#state.order;
    if (!first || first === agents.answerer.name || this.#isSpent(first)) return;
    if (this.#isUntried || agents.setup.hasBackgroundWork?.()) return;
    const next = (await available()).find(({ name }) => name === first);
    if (!next) return;
    const reason = 'The limit has been reset.';
    await this.#moveTo(next, reason, () =>
      this.#parts.host.tell(`${reason} ${next.label} takes over again.`),
    );
  }

  async #moveTo(next: Answerer, reason: string, alongside: () => void): Promise<void> {
    const { agents } = this.#options;
    const from = agents.answerer.name;
    await agents.moveTo(next, alongside);
    if (from !== next.name) this.#parts.host.emit({ type: 'failover', reason, from, to: next.name });
  }

  /** Warns of each name in `fallback` that is not among them. */
  async #listAvailable(): Promise<Answerer[]> {
    const available = await this.#options.available();
    for (const name of this.#options.fallback()) {
      if (name.toLowerCase() === WAIT || answererNamed(available, name)) continue;
      const text = `The fallback "${oneLine(name)}" was skipped: it is no profile, and no installed agent that may work here.`;
      this.#parts.host.tell(text, { level: 'warning' });
    }
    return available;
  }

  /** Those of `candidates` to whom the conversation may go, in order: the user's answers, then the setting. */
  #agreed(candidates: Answerer[]): Answerer[] {
    const names = [...this.#state.order, ...this.#options.fallback()];
    return names.flatMap((name) => answererNamed(candidates, name) ?? []);
  }

  #preferred(available: Answerer[]): Answerer | undefined {
    return this.#agreed(available).find(({ name }) => !this.#isSpent(name));
  }

  /** One that is gone is not waited for: its reset would stay in the past, and every wait end at once. */
  #earliestReset(available: Answerer[]): number | undefined {
    const names = this.#agreed([...available, this.#options.agents.answerer]).map(({ name }) => name);
    return earliestReset(this.#state.limits, names)?.until;
  }

  #isSpent(name: string): boolean {
    return isSpent(this.#state.limits, name, Date.now());
  }

  #noteAnswer({ toolsCalled }: StepResult): void {
    const { limits, order } = this.#state;
    this.#isUntried = false;
    this.#isUnfinished = toolsCalled;
    if (limits.length === 0) return;
    const { name } = this.#options.agents.answerer;
    this.#save({ limits: withoutLimit(limits, name), order: order[0] === name ? [] : order });
  }

  /** A message, so that it is stored with the change of agent and delivered once. */
  #goOn(title: string): void {
    const { host, inbox } = this.#parts;
    if (!inbox.calling('next-step').some(({ text }) => text === GO_ON))
      host.post({ id: randomUUID(), kind: 'notice', title, text: GO_ON });
  }

  /** Memory first: on a full disk, a wait must still end. */
  #save(change: Partial<State>): void {
    this.#state = { ...this.#state, ...change };
    if (this.#state.order.length === 0) this.#state.home = undefined;
    const { waitUntil = null, ...inherited } = this.#state;
    this.#parts.host.atomically(() => {
      this.#slot.set(inherited);
      this.#wait.set(waitUntil);
    });
  }
}
