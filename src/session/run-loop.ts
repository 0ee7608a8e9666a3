import { setMaxListeners } from 'node:events';
import { randomUUID } from 'node:crypto';
import { describeFailure, UserError } from '../system/errors.ts';
import type { BudgetStop, EventOf, Status } from '../protocol/event.ts';
import type { Feature } from '../protocol/feature.ts';
import type { Retry } from '../protocol/model.ts';
import { plural } from '../system/text.ts';
import { type Decision, decide } from './decide.ts';
import type { Engine, SessionParts, Step } from './engine.ts';
import type { WorkBoard } from './work-board.ts';
import { timeAhead } from '../system/work-status.ts';

type LoopTask = (signal: AbortSignal) => Promise<void>;

/** What must be done between two steps. */
interface ExclusiveTask {
  detail: string;
  task: LoopTask;
  refuse(error: Error): void;
}

/** From the first message to the last answer, however many steps and parks that takes. */
interface Run {
  toolsCalled: boolean;
  parkedReply?: string;
  /** The first message that the latest step was to deliver. */
  calledBy?: string;
  /** How the latest step ended, until the features have been asked whether the run may stop there. */
  unreviewed?: { answer?: string };
  /** Why it is being interrupted, if not by the user. */
  stop?: BudgetStop;
}

/** Longer delays overflow `setTimeout`, and a timer stands still while the machine sleeps. */
const LONGEST_TIMER_MS = 60_000;

const RESULT_LOST = 'baton failed before it could record a result. The call may have run.';
const CLOSED = 'The session was closed before that could start.';

const callsForStep = (decision: Decision): boolean => decision === 'continue' || decision === 'dequeue';

const timed = ({ waitMs, ...retry }: Retry): Status['retry'] => ({ ...retry, at: Date.now() + waitMs });

/** Does one thing at a time, and after each asks `decide` what comes next. */
export class RunLoop {
  readonly #parts: SessionParts;
  readonly #engine: Engine;
  readonly #work: WorkBoard;
  readonly #features: () => readonly Feature[];
  readonly #exclusiveTasks: ExclusiveTask[] = [];
  #busy: { controller: AbortController; done: Promise<void> } | undefined;
  #run: Run | undefined;
  #status: Status = { state: 'idle' };
  #dueTimer: NodeJS.Timeout | undefined;
  #closed = false;

  constructor(parts: SessionParts, engine: Engine, work: WorkBoard, features: () => readonly Feature[]) {
    this.#features = features;
    this.#parts = parts;
    this.#engine = engine;
    this.#work = work;
  }

  /** Looks again at what there is to do. Harmless at any time, and never throws: timers call it. */
  wake(): void {
    if (this.#busy || this.#closed) return;
    try {
      this.#advance();
    } catch (error) {
      this.#fail(error);
      this.#show({ state: 'idle' });
    }
  }

  exclusively<Result>(
    detail: string,
    task: (signal: AbortSignal, explain: Step['explain']) => Promise<Result>,
  ): Promise<Result> {
    return new Promise((resolve, reject) => {
      if (this.#closed) throw new UserError(CLOSED);
      const settle: LoopTask = async (signal) =>
        resolve(await task(signal, (now = detail) => this.#show({ state: 'working', detail: now })));
      this.#exclusiveTasks.push({ detail, task: (signal) => settle(signal).catch(reject), refuse: reject });
      this.wake();
    });
  }

  interrupt(stop?: BudgetStop): void {
    if (!this.#busy && !this.#run) return;
    if (this.#run && !this.#busy?.controller.signal.aborted) this.#run.stop = stop;
    // A parked run has nothing to abort, so it is given something: every run then ends in the same way.
    if (!this.#busy) this.#start(() => Promise.resolve());
    this.#busy?.controller.abort();
    // Now, not when the step has unwound: what the user sends in between must not be held.
    this.#parts.inbox.pause();
  }

  async close(): Promise<void> {
    this.#closed = true;
    clearTimeout(this.#dueTimer);
    this.#busy?.controller.abort();
    for (const exclusive of this.#exclusiveTasks.splice(0)) exclusive.refuse(new UserError(CLOSED));
    await this.#busy?.done;
  }

  #advance(): void {
    const exclusive = this.#exclusiveTasks.shift();
    if (exclusive) return this.#start(exclusive.task, exclusive.detail);

    // Before deciding, or a message that falls due between the two would be missed by both.
    this.#wakeWhenDue();
    const decision = this.#decide();
    if (callsForStep(decision)) return this.#start((signal) => this.#step(signal));
    if (decision === 'consult') return this.#start((signal) => this.#consult(signal));
    if (decision === 'park') return this.#park();
    this.#endRun({ outcome: 'done' });
    if (!this.#busy) this.#show({ state: 'idle' });
  }

  #decide(): Decision {
    const { inbox } = this.#parts;
    const { limitedUntil } = this.#engine;
    return decide({
      limit: limitedUntil === undefined ? undefined : limitedUntil > Date.now() ? 'in force' : 'lifted',
      toolsCalled: this.#run?.toolsCalled ?? false,
      messageWaiting: inbox.calling('next-step').length > 0,
      messageQueued: inbox.calling('after-run').length > 0,
      // Work that was spared by an interrupt has no run waiting for it.
      agents: this.#run ? this.#work.countActive('agent') : 0,
      jobs: this.#run ? this.#work.countActive('job') : 0,
      mayObject: this.#run?.unreviewed !== undefined && this.#features().some((each) => each.beforeStop),
    });
  }

  #start(task: LoopTask, detail?: string): void {
    const controller = new AbortController();
    // Every parallel call of a step listens, and past ten Node would print a warning on the screen.
    setMaxListeners(0, controller.signal);
    // Deferred, so that whoever woke the loop finishes first.
    const done = Promise.resolve()
      .then(() => task(controller.signal))
      .catch((error: unknown) => controller.signal.aborted || this.#fail(error))
      .then(() => {
        if (controller.signal.aborted) this.#interrupted();
        this.#busy = undefined;
        this.wake();
      });
    this.#busy = { controller, done };
    this.#show({ state: 'working', detail });
  }

  async #step(signal: AbortSignal): Promise<void> {
    const { inbox, transcript, host } = this.#parts;
    // Asked again, because the message that woke the loop may since have been dropped or overtaken.
    const decision = this.#decide();
    if (!callsForStep(decision) && !signal.aborted) return;
    const isFirst = !this.#run;
    const run = (this.#run ??= { toolsCalled: false });
    for (const feature of this.#features()) feature.beforeStep?.();
    signal.throwIfAborted();

    run.calledBy = inbox.calling(decision === 'dequeue' ? 'after-run' : 'next-step')[0]?.id;
    if (isFirst) transcript.closeOpenCalls(RESULT_LOST);
    if (decision === 'dequeue') inbox.dequeue();
    if (inbox.deliverable().some((message) => message.kind === 'user')) run.parkedReply = undefined;

    const { toolsCalled, answer, skipped } = await this.#engine.step({
      signal,
      parkedReply: run.parkedReply,
      resultsWaiting: run.toolsCalled,
      explain: (detail, retry) => this.#show({ state: 'working', detail, retry: retry && timed(retry) }),
    });
    run.toolsCalled = toolsCalled;
    if (!skipped) run.unreviewed = { answer: answer ?? run.parkedReply };
    if (answer === undefined) return;
    const parked = this.#decide() === 'park';
    if (parked) run.parkedReply = answer;
    host.emit({ type: 'reply', text: answer, parked });
  }

  /** An objection goes through the inbox, so the next decision is made like any other. */
  async #consult(signal: AbortSignal): Promise<void> {
    const { host } = this.#parts;
    const run = this.#run;
    if (!run?.unreviewed) return;
    const { answer } = run.unreviewed;
    run.unreviewed = undefined;
    for (const feature of this.#features()) {
      const objection = await feature.beforeStop?.(answer, signal).catch((error: unknown) => {
        if (!signal.aborted) host.tell(describeFailure(error), { level: 'warning' });
      });
      signal.throwIfAborted();
      if (objection === 'stop') return;
      if (objection) return host.post({ id: randomUUID(), kind: 'notice', ...objection });
    }
  }

  #fail(error: unknown): void {
    const { inbox, transcript, host } = this.#parts;
    const calledBy = this.#run?.calledBy;
    host.tell(describeFailure(error), { level: 'error' });
    try {
      transcript.closeOpenCalls(RESULT_LOST);
      // What the step could not even take in would fail in the same way for ever.
      if (inbox.pending().some(({ id }) => id === calledBy)) inbox.pause();
      // These were meant to follow a run that had done its job.
      inbox.hold((message) => message.when === 'after-run');
    } catch {
      // The store is failing, which was just said. The next run closes the calls.
      inbox.pause();
    }
    this.#endRun({ outcome: 'failed', error: describeFailure(error) });
  }

  #interrupted(): void {
    const stop = this.#run?.stop;
    if (stop) {
      this.#parts.host.tell(stop.error, { level: 'error' });
      return this.#endRun({ outcome: 'failed', ...stop });
    }
    if (this.#run && !this.#closed) this.#parts.host.tell('Interrupted.', { level: 'warning' });
    this.#endRun({ outcome: 'interrupted' });
  }

  #endRun(ending: Omit<EventOf<'run-end'>, 'type'>): void {
    if (!this.#run) return;
    this.#run = undefined;
    this.#parts.host.emit({ type: 'run-end', ...ending });
  }

  #wakeWhenDue(): void {
    clearTimeout(this.#dueTimer);
    const dueAt = this.#engine.limitedUntil ?? this.#parts.inbox.nextDueAt();
    if (dueAt === undefined) return;
    // Node 22 prints a warning for a negative wait.
    const wait = Math.max(0, dueAt - Date.now());
    this.#dueTimer = setTimeout(() => this.wake(), Math.min(wait, LONGEST_TIMER_MS));
  }

  #park(): void {
    const { limitedUntil } = this.#engine;
    // The wait for a limit outlasts a restart, and Esc needs a run to end.
    this.#run ??= { toolsCalled: false };
    const detail = limitedUntil ? `limited · goes on ${timeAhead(limitedUntil)}` : this.#parkedOn();
    this.#show({ state: 'parked', detail, ...(limitedUntil && { limitedUntil }) });
  }

  #parkedOn(): string {
    const counts = (['agent', 'job'] as const).flatMap((kind) => {
      const count = this.#work.countActive(kind);
      return count > 0 ? plural(count, kind) : [];
    });
    return `parked on ${counts.join(' and ')}`;
  }

  #show(status: Status): void {
    if (!status.retry && status.state === this.#status.state && status.detail === this.#status.detail) return;
    this.#status = status;
    this.#parts.host.emit({ type: 'status', status });
  }
}
