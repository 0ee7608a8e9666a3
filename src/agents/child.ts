import { randomUUID } from 'node:crypto';
import type { Worktrees } from './worktrees.ts';
import type { Agent } from '../protocol/agent.ts';
import type { ChildEvent, ChildSpec } from '../protocol/child.ts';
import type { ChildRef, ChildSessions, Visited } from '../protocol/child-sessions.ts';
import type { AgentEvent, WorkView } from '../protocol/event.ts';
import type { SessionHost } from '../protocol/feature.ts';
import { MAX_MESSAGE_LENGTH, type Message } from '../protocol/inbox.ts';
import type { Outgoing } from '../protocol/outbox.ts';
import type { Grant } from '../protocol/rules.ts';
import { messageOf, UserError } from '../system/errors.ts';
import type { Semaphore } from '../system/semaphore.ts';
import { clipMiddle } from '../system/text.ts';
import {
  awaitsAcknowledgement,
  type ChildInput,
  type ChildState,
  cutShort,
  endingOf,
  hasProcess,
  transition,
} from './child-state.ts';
import { asMessage, ChildStore } from './child-store.ts';
import { ChildView, describeUnconfirmed } from './child-view.ts';
import { ChildWorktree } from './child-worktree.ts';
import { type AdoptRules, QuestionRelay } from './question-relay.ts';
import { answeringAgent, type ChildRecord, type Ending, type ChildReport } from './record.ts';

/** A longer report would crowd out the conversation that it is reported to. */
const MAX_REPORT = 24_000;

/** What makes a child a team's member: it keeps its process while idle, and no notice reports on it. */
export interface MemberPolicy {
  /** Its name in the team, to which its messages are addressed. */
  readonly name: string;
  readonly membership: ChildSpec['member'];
  /** A process is starting, without the `unconfirmed` messages of the last. Returns notices to send it. */
  starting(unconfirmed: readonly Message[]): Message[];
  observe(event: AgentEvent, agent: Agent): void;
  delivered(message: Outgoing): void;
  worktreeChanged(): void;
  /** Its work is ending, unless that is done and this gives it more. Its parent is still parked on it. */
  ending(ending: Ending): void;
}

interface ChildOptions {
  host: SessionHost;
  /** Limits how many children work at once. */
  concurrency: Semaphore;
  sessions: ChildSessions;
  policy?: MemberPolicy;
  /** Present if it has a worktree to itself. */
  worktrees?: Worktrees;
  adoptRules?: AdoptRules;
  beforeWriting?(): Promise<void>;
  open(emit: (event: ChildEvent) => void): Agent;
}

/** What the model is told after a takeover, and the notice that tells it. */
export interface TakeoverResult {
  text: string;
  noticeId?: string;
}

/** One sub-agent, as its parent sees it. It knows the agent only by commands and events. */
export class Child {
  /** The flag at which it was last stopped, such as `--max-cost`. */
  stoppedAt: string | undefined;
  /** Present if it has one to itself. */
  readonly worktree: ChildWorktree | undefined;
  readonly #options: ChildOptions;
  readonly #host: SessionHost;
  readonly #store: ChildStore;
  readonly #view = new ChildView();
  readonly #questions: QuestionRelay;
  readonly #warned = new Set<string>();
  /** Its events, while some wait for its worktree to be measured. */
  #events: Promise<void> = Promise.resolve();
  #state: ChildState = { phase: 'off' };

  // `#move` acquires and releases these as the state changes.
  #work: { permit: ReturnType<Semaphore['request']>; ended: PromiseWithResolvers<ChildReport> } | undefined;
  #agent: Agent | undefined;
  #agentClosed: Promise<void> = Promise.resolve();
  /** Counts the times it was queued, so that only the latest wait starts a process. */
  #timesQueued = 0;
  #takeover: AbortController | undefined;

  constructor(record: ChildRecord, options: ChildOptions) {
    this.#options = options;
    this.#host = options.host;
    this.#store = new ChildStore(this.#host, record, options.policy?.name);
    this.#questions = new QuestionRelay(this.#host, record.handle, options.adoptRules);
    this.worktree =
      options.worktrees &&
      new ChildWorktree(this.#host, options.worktrees, record, () => options.policy?.worktreeChanged());
    this.#host.work.control(record.handle, {
      stop: () => this.stop(),
      view: () => this.view,
      message: (text) => this.send(text),
    });
  }

  get handle(): string {
    return this.#record.handle;
  }

  /** Whether it has work, even if that has yet to start. */
  get active(): boolean {
    return this.#state.progress !== undefined;
  }

  /** Absent while it is active, and if it was cut off before it could report. */
  get report(): ChildReport | undefined {
    return this.#record.report;
  }

  get ref(): ChildRef {
    return { ...this.#record, agent: answeringAgent(this.#record) };
  }

  get isTakenOver(): boolean {
    return this.#state.phase === 'taken-over';
  }

  get remote(): boolean {
    return this.#record.launcher !== undefined;
  }

  /** A remote child's transcript is on its own machine, so after a restart only its report shows. */
  get view(): WorkView {
    if (this.#view.empty) this.#loadView();
    return this.#view.empty ? { items: [], text: this.report?.text ?? '' } : this.#view.view;
  }

  /** What was on its way to another vendor's agent when that was cut off. */
  get unconfirmed(): Message[] {
    return this.ref.agent && !this.#agent
      ? this.#options.sessions.read(this.#record.sessionId).unconfirmed
      : [];
  }

  /** Steers it if it is working, and otherwise sets it to work again with its history. */
  send(text: string): void {
    if (text.trim() === '' || text.length > MAX_MESSAGE_LENGTH) {
      throw new UserError(`A message must have 1 to ${MAX_MESSAGE_LENGTH.toLocaleString('en')} characters.`);
    }
    this.#assign(this.#store.post(text, () => this.#listAsWork()));
  }

  /** Sets a member to work. A `message` that is not in the outbox reaches only a process that is running now. */
  wake(message?: Message): void {
    this.#listAsWork();
    this.#assign(message);
  }

  inherit(grant: Grant): void {
    this.#agent?.send({ type: 'grant', grant });
  }

  /** Resolves when it has no more work. */
  async ended(): Promise<ChildReport | undefined> {
    return this.#work?.ended.promise ?? this.report;
  }

  /** Resolves when its processes have ended. `limit` is the flag that stops it, if one does. */
  async stop(limit?: string): Promise<void> {
    this.stoppedAt = limit;
    this.#cutShort('stopped', 'It was stopped before it finished.');
    await this.#agentClosed;
  }

  /** Ends its process, and starts none until `visit` has settled. Whoever waits for its answer goes on waiting. */
  takeOver(visit: (signal: AbortSignal) => Promise<Visited>): Promise<TakeoverResult> {
    if (this.isTakenOver) throw new UserError(`${this.handle} is already taken over. Quit it there first.`);
    this.#store.save({ lentAt: this.#record.lentAt ?? Date.now() });
    this.#move({ type: 'taken-over' });
    const { signal } = (this.#takeover = new AbortController());
    this.#host.work.update(this.handle, { activity: 'taken over' });
    return this.#agentClosed
      .then(() => visit(signal))
      .catch((error: unknown) => ({ line: `${this.handle} was not taken over. ${messageOf(error)}` }))
      .then((visited) => (signal.aborted ? { text: visited.line } : this.#handBack(visited)))
      .catch((error: unknown) => {
        this.#cutShort('failed', messageOf(error));
        this.#host.tell(messageOf(error), { level: 'error', passing: true });
        return { text: messageOf(error) };
      });
  }

  /** Stops waiting for the user, because baton is ending. The next baton calls `resumeTakeover`. */
  abandonTakeover(): void {
    this.#takeover?.abort();
  }

  /** A pane that the user had it in outlives baton. */
  resumeTakeover(): void {
    const { lentAt: since } = this.#record;
    if (since) void this.takeOver((signal) => this.#options.sessions.awaitReturn(this.ref, since, signal));
  }

  get #record(): ChildRecord {
    return this.#store.record;
  }

  /** Changes the state, and takes or gives up what the new one needs. */
  #move(input: ChildInput): void {
    const before = this.#state;
    const after = (this.#state = transition(before, input));
    if (hasProcess(before) && !hasProcess(after)) this.#closeAgent();
    if (after.progress) {
      this.#work ??= { permit: this.#options.concurrency.request(), ended: Promise.withResolvers() };
    } else {
      this.#work?.permit.leave();
      this.#work = undefined;
    }
    if (after.phase === 'queued' && before.phase !== 'queued') this.#startWhenReady();
  }

  #listAsWork(): void {
    if (!this.active)
      this.#store.begin({ queued: this.#options.concurrency.full, worktree: this.worktree?.status });
  }

  #assign(message?: Message): void {
    const waitsForUser = !this.active && this.isTakenOver;
    this.#move({ type: 'assigned', messageId: message?.id });
    if (waitsForUser) this.#host.work.update(this.handle, { activity: 'taken over; a message waits' });
    if (message) this.#agent?.send({ type: 'send', message });
  }

  #startWhenReady(): void {
    const wait = ++this.#timesQueued;
    const isCurrent = (): boolean => wait === this.#timesQueued && this.#state.phase === 'queued';
    const mayWrite = this.#record.role.readOnly || this.#options.beforeWriting?.();
    // Its last process holds the lock on its session until it has ended.
    Promise.all([this.#work?.permit.granted, this.#agentClosed, mayWrite])
      .then(() => (isCurrent() ? this.worktree?.prepare() : undefined))
      .then(() => isCurrent() && this.#start())
      .catch((error: unknown) => this.#cutShort('failed', messageOf(error)));
  }

  #start(): void {
    const { policy, open } = this.#options;
    this.#host.work.update(this.handle, { state: 'running', activity: 'starting' });
    const { unconfirmed } = this;
    const notices = policy?.starting(unconfirmed) ?? [];
    const messages = [...this.#store.undelivered().map(asMessage), ...notices];
    const hear = (event: ChildEvent): void => {
      if (this.#agent !== agent) return;
      // A guard that failed must not go unseen in a transcript that nobody opens.
      if (event.type === 'item' && event.item.type === 'info' && event.item.about === 'hook')
        this.#warnOnce(`· ${event.item.text}`);
      if (event.type === 'session-info' && event.info.lacksTools)
        this.#warnOnce("did not take baton's tools, so only its answers come back.");
      if (event.type === 'warning') this.#warnOnce(event.text);
      else this.#apply(event, agent);
    };
    const hearMeasured = (event: ChildEvent): void => {
      this.#events = this.#events
        .then(() => (mayReport(event) ? this.worktree?.measure() : undefined))
        .then(() => hear(event))
        .catch((error: unknown) => this.#cutShort('failed', messageOf(error)));
    };
    const agent = open(this.worktree ? hearMeasured : hear);
    this.#agent = agent;
    this.#move({ type: 'started', messageIds: messages.map(({ id }) => id) });
    // A new message would take them along, and the agent might do their work twice.
    for (const message of unconfirmed) {
      this.#host.tell(`${this.handle} · ${describeUnconfirmed(message)}`, { level: 'warning' });
      agent.send({ type: 'drop', id: message.id });
    }
    for (const message of messages) agent.send({ type: 'send', message });
    if (policy) agent.send({ type: 'release' });
  }

  #apply(event: AgentEvent, agent: Agent): void {
    const { policy } = this.#options;
    // An idle member may wake by itself, or die.
    if (showsActivity(event)) this.wake();
    this.#view.apply(event);
    this.#questions.apply(event, agent);
    const activity = this.#view.activityAfter(event);
    this.#host.work.update(this.handle, activity === undefined ? undefined : { activity });
    const delivered = this.#store.apply(event);
    if (delivered) policy?.delivered(delivered);
    policy?.observe(event, agent);

    this.#move({ type: 'event', event });
    const ending = endingOf(this.#state, event, { owesAnswer: !policy });
    if (ending?.state === 'done') policy?.ending(ending);
    // The policy may just have sent it a reminder.
    if (ending && (ending.state !== 'done' || !awaitsAcknowledgement(this.#state))) this.#end(ending);
  }

  #handBack({ line, added }: Visited): TakeoverResult {
    const wasCutOff = this.active && !awaitsAcknowledgement(this.#state) && !this.#options.policy;
    this.#move({ type: 'handed-back' });
    this.#loadView();
    this.#store.save({ lentAt: undefined });
    if (wasCutOff) {
      const text = `${line}\n${added ?? 'It had not finished. agent_message continues it.'}`;
      return this.#end({ state: added ? 'done' : 'stopped', text });
    }
    const result = { text: `${line}\n${added ?? ''}`.trim(), noticeId: randomUUID() };
    const notice = { id: result.noticeId, kind: 'notice', title: line, text: result.text } as const;
    if (added) this.#host.post(notice, { quiet: true });
    else this.#host.tell(line);
    this.#host.work.update(this.handle, { activity: line });
    return result;
  }

  #cutShort(state: Ending['state'], reason: string): void {
    if (this.active || this.#options.policy) this.#end(cutShort(this.#state, state, reason));
  }

  #end({ state, text }: Ending): ChildReport {
    const { policy } = this.#options;
    const parts = [clipMiddle(text, MAX_REPORT), !policy && this.worktree?.note];
    const startedAt = this.#host.work.list().find(({ id }) => id === this.handle)?.startedAt;
    const report = {
      state,
      text: parts.filter(Boolean).join('\n\n'),
      noticeId: randomUUID(),
      seconds: startedAt && Math.round((Date.now() - startedAt) / 1000),
      tokens: this.#view.tokens,
    };
    this.#work?.ended.resolve(report);
    this.#move({ type: 'ended', keepsProcess: policy !== undefined && state === 'done' });
    try {
      if (state !== 'done') policy?.ending(report);
      this.#store.end(report, this.worktree?.status);
    } catch (error) {
      const problem = `The report of ${this.handle} could not be saved. ${messageOf(error)}`;
      this.#host.tell(`${problem}\n\n${report.text}`, { level: 'error', passing: true });
    }
    return report;
  }

  #closeAgent(): void {
    this.#questions.withdrawAll();
    if (this.#agent) this.#agentClosed = this.#agent.close();
    this.#agent = undefined;
  }

  #loadView(): void {
    if (this.remote) return;
    const { items, unconfirmed } = this.#options.sessions.read(this.#record.sessionId);
    this.#view.load(items, this.#agent ? [] : unconfirmed);
  }

  #warnOnce(text: string): void {
    if (this.#warned.has(text)) return;
    this.#warned.add(text);
    this.#host.tell(`${this.handle} ${text}`, { level: 'warning' });
  }
}

/** A report carries the status of the worktree, so these wait for a fresh one. */
function mayReport(event: ChildEvent): boolean {
  if (event.type === 'team-request') return event.name === 'team_send_message';
  return event.type === 'status' ? event.status.state === 'idle' : event.type === 'run-end';
}

function showsActivity(event: AgentEvent): boolean {
  if (event.type === 'status') return event.status.state !== 'idle';
  return event.type === 'run-end' && event.outcome === 'failed';
}
