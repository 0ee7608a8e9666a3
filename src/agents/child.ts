import { randomUUID } from 'node:crypto';
import { z } from 'zod';
import type { Agent, EventSink } from '../protocol/agent.ts';
import type { AgentEvent } from '../protocol/event.ts';
import type { SessionHost, Slot } from '../protocol/feature.ts';
import { messageSchema } from '../protocol/inbox.ts';
import { clipMiddle, oneLine } from '../protocol/text.ts';
import { activityAfter, ChildView } from './child-view.ts';
import { QuestionRelay } from './question-relay.ts';

/** A longer report would crowd out the conversation that it is reported to. */
const MAX_REPORT = 24_000;

const reportSchema = z.object({
  state: z.enum(['done', 'failed', 'stopped']),
  text: z.string(),
  /** The notice that carries it. A tool result that shows the report consumes this. */
  noticeId: z.string(),
});
export type Report = z.infer<typeof reportSchema>;

export const childRecordSchema = z.object({
  handle: z.string(),
  sessionId: z.string(),
  task: z.string(),
  workspace: z.string(),
  /** Sent again, by id, until the child says that it has stored them. */
  outbox: z.array(messageSchema),
  /** How it last came to rest. */
  report: reportSchema.optional(),
});
export type ChildRecord = z.infer<typeof childRecordSchema>;

/** From being given work to coming to rest. The child's process lives this long. */
interface Stint {
  agent: Agent;
  idle: boolean;
  answers: string[];
  parkedAnswer?: string;
  ended: PromiseWithResolvers<Report>;
}

/** One sub-agent, as its parent sees it. */
export class Child {
  readonly #host: SessionHost;
  readonly #stored: Slot<ChildRecord>;
  readonly #open: (emit: EventSink) => Agent;
  readonly #view = new ChildView();
  readonly #questions: QuestionRelay;
  #record: ChildRecord;
  #stint: Stint | undefined;
  #processEnded: Promise<void> = Promise.resolve();

  constructor(host: SessionHost, record: ChildRecord, open: (emit: EventSink) => Agent) {
    this.#host = host;
    this.#record = record;
    this.#stored = host.slot(`agent:${record.handle}`, childRecordSchema);
    this.#open = open;
    this.#questions = new QuestionRelay(host, record.handle);
    host.work.control(record.handle, {
      stop: async () => void (await this.stop()),
      view: () => this.#view.view,
      message: (text) => this.send(text),
    });
  }

  get handle(): string {
    return this.#record.handle;
  }

  /** Steers it if it is working, and otherwise sets it to work again with its history. */
  send(text: string): void {
    const message = messageSchema.parse({ id: randomUUID(), text });
    this.#save({ outbox: [...this.#record.outbox, message], report: undefined });
    if (this.#stint) this.#stint.agent.send({ type: 'send', message });
    else this.#start();
  }

  /** Resolves when it is at rest, with nothing if it was cut off before it could report. */
  async report(): Promise<Report | undefined> {
    return this.#stint?.ended.promise ?? this.#record.report;
  }

  async stop(): Promise<Report | undefined> {
    this.#rest('stopped', 'It was stopped before it finished.');
    await this.#processEnded;
    return this.#record.report;
  }

  #start(): void {
    const { handle, task, outbox } = this.#record;
    this.#host.work.begin({ id: handle, kind: 'agent', title: oneLine(task) });
    const stint: Stint = {
      agent: this.#open((event) => this.#stint === stint && this.#apply(event, stint)),
      idle: true,
      answers: [],
      ended: Promise.withResolvers(),
    };
    this.#stint = stint;
    for (const message of outbox) stint.agent.send({ type: 'send', message });
  }

  #apply(event: AgentEvent, stint: Stint): void {
    this.#view.apply(event);
    this.#questions.apply(event, stint.agent);
    const activity = activityAfter(event);
    this.#host.work.update(this.handle, activity === undefined ? undefined : { activity });

    switch (event.type) {
      case 'reply':
        if (event.parked) stint.parkedAnswer = event.text;
        else stint.answers.push(event.text);
        return;
      case 'status':
        stint.idle = event.status.state === 'idle';
        return this.#restIfFinished(stint);
      case 'accepted':
        this.#acknowledge(event.id);
        return this.#restIfFinished(stint);
      case 'rejected':
        this.#acknowledge(event.id);
        return this.#rest('failed', `It refused a message: ${event.reason}`);
      case 'run-end':
        if (event.outcome === 'failed') this.#rest('failed', event.error ?? 'It gave no reason.');
    }
  }

  #acknowledge(id: string): void {
    this.#save({ outbox: this.#record.outbox.filter((message) => message.id !== id) });
  }

  /** Idle is not enough: a message that crossed with its last answer will set it going again. */
  #restIfFinished({ idle, answers, parkedAnswer }: Stint): void {
    if (!idle || this.#record.outbox.length > 0) return;
    this.#rest('done', answers.join('\n\n') || parkedAnswer || 'It ended without an answer.');
  }

  #rest(state: Report['state'], text: string): void {
    const stint = this.#stint;
    if (!stint) return;
    this.#stint = undefined;
    this.#questions.withdrawAll();
    this.#processEnded = stint.agent.close();

    const report = { state, text: clipMiddle(text, MAX_REPORT), noticeId: randomUUID() };
    stint.ended.resolve(report);
    const { handle, task } = this.#record;
    const headline = `${handle} ${state === 'done' ? 'finished' : state}`;
    this.#host.atomically(() => {
      this.#save({ report });
      this.#host.work.end(
        handle,
        { state, activity: oneLine(text) },
        {
          id: report.noticeId,
          kind: 'notice',
          from: handle,
          title: `${headline} · ${oneLine(task, 60)}`,
          text: `${headline}.\n\n${report.text}`,
        },
      );
    });
  }

  #save(change: Partial<ChildRecord>): void {
    const record = { ...this.#record, ...change };
    this.#stored.set(record);
    this.#record = record;
  }
}
