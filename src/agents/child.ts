import { randomUUID } from 'node:crypto';
import type { Agent, EventSink } from '../protocol/agent.ts';
import type { ChildRef, ChildSessions } from '../protocol/child-sessions.ts';
import type { Grant } from '../protocol/rules.ts';
import { messageOf, UserError } from '../system/errors.ts';
import type { AgentEvent, WorkView } from '../protocol/event.ts';
import type { SessionHost } from '../protocol/feature.ts';
import { MAX_MESSAGE_LENGTH, type Message, messageSchema } from '../protocol/inbox.ts';
import { clipMiddle } from '../system/text.ts';
import { activityAfter, ChildView, describeUnconfirmed } from './child-view.ts';
import { ChildStore } from './child-store.ts';
import { ChildTakeover } from './child-takeover.ts';
import { QuestionRelay } from './question-relay.ts';
import type { ChildRecord, Ending, Report } from './record.ts';
import type { MemberPolicy } from './member-policy.ts';
import type { Semaphore } from '../system/semaphore.ts';
import { RunTracker } from './run-tracker.ts';

/** A longer report would crowd out the conversation that it is reported to. */
const MAX_REPORT = 24_000;

export interface ChildOptions {
  host: SessionHost;
  seats: Semaphore;
  sessions: ChildSessions;
  policy?: MemberPolicy;
  beforeWriting?(): Promise<void>;
  open(emit: EventSink): Agent;
}

interface Assignment {
  /** A takeover ends one stint and begins another. */
  tracker: RunTracker;
  seated: Promise<void>;
  ended: PromiseWithResolvers<Report>;
  leaveSeat(): void;
}

/** One sub-agent, as its parent sees it. It knows the agent only by commands and events. */
export class Child {
  readonly takeover: ChildTakeover;
  readonly #options: ChildOptions;
  readonly #host: SessionHost;
  readonly #store: ChildStore;
  readonly #view = new ChildView();
  readonly #questions: QuestionRelay;
  /** The resident's messages that its process has yet to acknowledge. */
  readonly #forwarded = new Set<string>();
  /** Present while it is queued or working. */
  #assignment: Assignment | undefined;
  #agent: Agent | undefined;
  #agentClosed: Promise<void> = Promise.resolve();

  constructor(record: ChildRecord, options: ChildOptions) {
    this.#options = options;
    this.#host = options.host;
    this.#store = new ChildStore(this.#host, record, options.policy !== undefined);
    this.#questions = new QuestionRelay(this.#host, record.handle);
    this.takeover = new ChildTakeover(this.#host, record.handle, {
      release: () => this.#release(),
      reclaim: () => this.#reclaim(),
      carryOn: () => this.#assignment && this.#startWhenReady(this.#assignment),
      rest: (ending) => this.#rest(ending),
      fail: (reason) => this.#cutShort('failed', reason),
    });
    this.#host.work.control(record.handle, {
      stop: () => this.stop(),
      view: () => this.view,
      message: (text) => this.send(text),
    });
  }

  get handle(): string {
    return this.#record.handle;
  }

  get active(): boolean {
    return this.#assignment !== undefined;
  }

  /** Absent while it is active, and if it was cut off before it could report. */
  get report(): Report | undefined {
    return this.#record.report;
  }

  get ref(): ChildRef {
    return this.#record;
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
    return this.#record.agent && !this.#agent
      ? this.#options.sessions.read(this.#record.sessionId).unconfirmed
      : [];
  }

  /** Steers it if it is working, and otherwise sets it to work again with its history. */
  send(text: string): void {
    if (text.trim() === '' || text.length > MAX_MESSAGE_LENGTH) {
      throw new UserError(`A message must have 1 to ${MAX_MESSAGE_LENGTH.toLocaleString('en')} characters.`);
    }
    const message = messageSchema.parse({ id: randomUUID(), text });
    this.#store.addToOutbox(message, () => this.#list());
    this.#assign();
    this.#agent?.send({ type: 'send', message });
  }

  /** Sets a resident to work. It stores the message itself, and a new process gets that in its backlog. */
  forward(message?: Message): void {
    this.#list();
    this.#assign();
    if (!message || !this.#agent) return;
    this.#forwarded.add(message.id);
    this.#agent.send({ type: 'send', message });
  }

  inherit(grant: Grant): void {
    this.#agent?.send({ type: 'grant', grant });
  }

  async atRest(): Promise<Report | undefined> {
    return this.#assignment?.ended.promise ?? this.report;
  }

  /** Resolves when its processes have ended. */
  async stop(): Promise<void> {
    this.#cutShort('stopped', 'It was stopped before it finished.');
    await this.#agentClosed;
  }

  /** A pane that the user had it in outlives baton. */
  resumeTakeover(): void {
    const { lentAt } = this.#record;
    if (lentAt)
      void this.takeover.begin((signal) => this.#options.sessions.awaitReturn(this.ref, lentAt, signal));
  }

  get #record(): ChildRecord {
    return this.#store.record;
  }

  #newTracker(): RunTracker {
    return new RunTracker({ owesAnswer: !this.#options.policy });
  }

  #release(): Promise<void> {
    this.#store.save({ lentAt: this.#record.lentAt ?? Date.now() });
    if (this.#assignment) this.#assignment.tracker = this.#newTracker();
    this.#closeAgent();
    return this.#agentClosed;
  }

  #reclaim(): { cutOff: boolean } {
    this.#loadView();
    this.#store.save({ lentAt: undefined });
    return { cutOff: this.active && this.#record.outbox.length === 0 && !this.#options.policy };
  }

  #loadView(): void {
    if (this.remote) return;
    const { items, unconfirmed } = this.#options.sessions.read(this.#record.sessionId);
    this.#view.load(items, this.#agent ? [] : unconfirmed);
  }

  #list(): void {
    if (!this.active) this.#store.begin({ queued: this.#options.seats.full });
  }

  #assign(): void {
    if (this.active) return;
    const { granted: seated, leave: leaveSeat } = this.#options.seats.request();
    this.#assignment = { tracker: this.#newTracker(), ended: Promise.withResolvers(), seated, leaveSeat };
    if (this.takeover.out) this.#host.work.update(this.handle, { activity: 'taken over; a message waits' });
    else this.#startWhenReady(this.#assignment);
  }

  #startWhenReady({ tracker, seated }: Assignment): void {
    const mayStart = this.#record.role.readOnly || this.#options.beforeWriting?.();
    // Its last process holds the lock on its session until it has ended.
    Promise.all([seated, this.#agentClosed, mayStart])
      .then(() => this.#assignment?.tracker === tracker && !this.#agent && this.#start())
      .catch((error: unknown) => this.#cutShort('failed', messageOf(error)));
  }

  #start(): void {
    this.#host.work.update(this.handle, { state: 'running', activity: 'starting' });
    const { unconfirmed } = this;
    const agent = this.#options.open((event) => {
      if (this.#agent === agent) this.#apply(event, agent);
    });
    this.#agent = agent;
    // A new message would take them along, and the agent might do their work twice.
    for (const message of unconfirmed) {
      this.#host.tell(`${this.handle} · ${describeUnconfirmed(message)}`, { level: 'warning' });
      agent.send({ type: 'drop', id: message.id });
    }
    for (const message of this.#record.outbox) agent.send({ type: 'send', message });
    const { policy } = this.#options;
    for (const message of policy?.backlog(unconfirmed) ?? []) this.forward(message);
    if (policy) agent.send({ type: 'release' });
  }

  #apply(event: AgentEvent, agent: Agent): void {
    // An idle resident may wake by itself, or die.
    if (showsActivity(event)) this.forward();
    this.#view.apply(event);
    this.#questions.apply(event, agent);
    const activity = activityAfter(event);
    this.#host.work.update(this.handle, activity === undefined ? undefined : { activity });
    if ((event.type === 'accepted' || event.type === 'rejected') && !this.#forwarded.delete(event.id)) {
      this.#store.dropFromOutbox(event.id);
    }
    const vendorSession = event.type === 'session-info' && event.info.vendorSession;
    if (vendorSession && vendorSession !== this.#record.vendorSession) this.#store.save({ vendorSession });
    const { policy } = this.#options;
    policy?.observe(event, agent);
    const ending = this.#assignment?.tracker.apply(event, this.#record.outbox.length + this.#forwarded.size);
    if (ending?.state === 'done') policy?.resting(ending);
    if (ending && (ending.state !== 'done' || this.#forwarded.size === 0)) this.#rest(ending);
  }

  #cutShort(state: Ending['state'], reason: string): void {
    if (this.#assignment) this.#rest(this.#assignment.tracker.cutShort(state, reason));
    else if (this.#options.policy) this.#rest({ state, text: reason });
  }

  #rest({ state, text }: Ending): Report {
    const assignment = this.#assignment;
    this.#assignment = undefined;
    const { policy } = this.#options;
    if (!policy || state !== 'done') this.#closeAgent();
    const report = { state, text: clipMiddle(text, MAX_REPORT), noticeId: randomUUID() };
    assignment?.leaveSeat();
    assignment?.ended.resolve(report);
    try {
      if (state !== 'done') policy?.resting(report);
      this.#store.end(report);
    } catch (error) {
      const problem = `The report of ${this.handle} could not be saved. ${messageOf(error)}`;
      this.#host.tell(`${problem}\n\n${report.text}`, { level: 'error', passing: true });
    }
    return report;
  }

  #closeAgent(): void {
    this.#questions.withdrawAll();
    this.#forwarded.clear();
    if (this.#agent) this.#agentClosed = this.#agent.close();
    this.#agent = undefined;
  }
}

function showsActivity(event: AgentEvent): boolean {
  if (event.type === 'status') return event.status.state !== 'idle';
  return event.type === 'run-end' && event.outcome === 'failed';
}
