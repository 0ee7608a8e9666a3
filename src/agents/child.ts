import { randomUUID } from 'node:crypto';
import type { Agent, EventSink } from '../protocol/agent.ts';
import type { Grant } from '../protocol/rules.ts';
import { messageOf, UserError } from '../protocol/errors.ts';
import type { AgentEvent, WorkView } from '../protocol/event.ts';
import type { SessionHost } from '../protocol/feature.ts';
import { MAX_MESSAGE_LENGTH, messageSchema } from '../protocol/inbox.ts';
import { clipMiddle, oneLine } from '../protocol/text.ts';
import { activityAfter, ChildView } from './child-view.ts';
import { QuestionRelay } from './question-relay.ts';
import { type ChildRecord, type Ending, recordSlot, type Report } from './record.ts';
import type { Seats } from './seats.ts';
import { Stint } from './stint.ts';

/** A longer report would crowd out the conversation that it is reported to. */
const MAX_REPORT = 24_000;

export interface ChildOptions {
  host: SessionHost;
  seats: Seats;
  beforeWriting?(): Promise<void>;
  open(emit: EventSink): Agent;
}

interface Assignment {
  stint: Stint;
  ended: PromiseWithResolvers<Report>;
  leaveSeat(): void;
}

/** One sub-agent, as its parent sees it. It knows the agent only by commands and events. */
export class Child {
  readonly #options: ChildOptions;
  readonly #host: SessionHost;
  readonly #view = new ChildView();
  readonly #questions: QuestionRelay;
  #record: ChildRecord;
  /** Present while it is queued or working. */
  #assignment: Assignment | undefined;
  #agent: Agent | undefined;
  #agentClosed: Promise<void> = Promise.resolve();

  constructor(record: ChildRecord, options: ChildOptions) {
    this.#options = options;
    this.#host = options.host;
    this.#record = record;
    this.#questions = new QuestionRelay(this.#host, record.handle);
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

  /** After a restart, its report is all there is to see until it works again. */
  get view(): WorkView {
    const { view } = this.#view;
    return view.items.length > 0 ? view : { items: [], text: this.report?.text ?? '' };
  }

  /** Steers it if it is working, and otherwise sets it to work again with its history. */
  send(text: string): void {
    if (text.trim() === '' || text.length > MAX_MESSAGE_LENGTH) {
      throw new UserError(`A message must have 1 to ${MAX_MESSAGE_LENGTH.toLocaleString('en')} characters.`);
    }
    const message = messageSchema.parse({ id: randomUUID(), text });
    const { handle: id, title, outbox } = this.#record;
    this.#save({ outbox: [...outbox, message], report: undefined }, () => {
      if (this.active) return;
      this.#host.work.begin({
        id,
        kind: 'agent',
        ...(this.#record.role.readOnly && { readOnly: true }),
        title,
        ...(this.#options.seats.full && { state: 'queued' }),
      });
    });
    if (this.active) this.#agent?.send({ type: 'send', message });
    else this.#assign();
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

  #assign(): void {
    const { granted, leave } = this.#options.seats.request();
    const assignment: Assignment = { stint: new Stint(), ended: Promise.withResolvers(), leaveSeat: leave };
    this.#assignment = assignment;
    const mayStart = this.#record.role.readOnly || this.#options.beforeWriting?.();
    // Its last process holds the lock on its session until it has ended.
    Promise.all([granted, this.#agentClosed, mayStart])
      .then(() => this.#assignment === assignment && this.#start(assignment))
      .catch((error: unknown) => this.#cutShort('failed', messageOf(error)));
  }

  #start(assignment: Assignment): void {
    this.#host.work.update(this.handle, { state: 'running', activity: 'starting' });
    const agent = this.#options.open((event) => {
      if (this.#assignment === assignment) this.#apply(event, assignment.stint);
    });
    this.#agent = agent;
    for (const message of this.#record.outbox) agent.send({ type: 'send', message });
  }

  #apply(event: AgentEvent, stint: Stint): void {
    this.#view.apply(event);
    if (this.#agent) this.#questions.apply(event, this.#agent);
    const activity = activityAfter(event);
    this.#host.work.update(this.handle, activity === undefined ? undefined : { activity });
    if (event.type === 'accepted' || event.type === 'rejected') {
      this.#save({ outbox: this.#record.outbox.filter(({ id }) => id !== event.id) });
    }
    const ending = stint.apply(event, this.#record.outbox.length);
    if (ending) this.#rest(ending);
  }

  #cutShort(state: Ending['state'], reason: string): void {
    if (this.#assignment) this.#rest(this.#assignment.stint.cutShort(state, reason));
  }

  #rest({ state, text }: Ending): void {
    const assignment = this.#assignment;
    this.#assignment = undefined;
    this.#closeAgent();
    const report = { state, text: clipMiddle(text, MAX_REPORT), noticeId: randomUUID() };
    assignment?.leaveSeat();
    assignment?.ended.resolve(report);
    try {
      this.#file(report);
    } catch (error) {
      const problem = `The report of ${this.handle} could not be saved. ${messageOf(error)}`;
      this.#host.tell(`${problem}\n\n${report.text}`, { level: 'error', passing: true });
    }
  }

  #closeAgent(): void {
    this.#questions.withdrawAll();
    if (this.#agent) this.#agentClosed = this.#agent.close();
    this.#agent = undefined;
  }

  #file(report: Report): void {
    const { handle, title } = this.#record;
    const { state, text, noticeId } = report;
    const headline = `${handle} ${state === 'done' ? 'finished' : state}`;
    this.#save({ report }, () =>
      this.#host.work.end(
        handle,
        { state, activity: oneLine(text) },
        {
          id: noticeId,
          kind: 'notice',
          from: handle,
          title: `${headline} · ${oneLine(title, 60)}`,
          text: `${headline}.\n\n${text}`,
        },
      ),
    );
  }

  /** Whatever `alongside` stores is in the same transaction. */
  #save(change: Partial<ChildRecord>, alongside?: () => void): void {
    const record = { ...this.#record, ...change };
    this.#host.atomically(() => {
      recordSlot(this.#host, this.handle).set(record);
      alongside?.();
    });
    this.#record = record;
  }
}
