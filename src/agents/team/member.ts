import type { Agent } from '../../protocol/agent.ts';
import type { ChildSpec } from '../../protocol/child.ts';
import type { AgentEvent } from '../../protocol/event.ts';
import type { SessionHost } from '../../protocol/feature.ts';
import type { Message } from '../../protocol/inbox.ts';
import type { Outgoing } from '../../protocol/outbox.ts';
import { LEAD, type MemberLimits } from '../../protocol/team.ts';
import { clipMiddle, oneLine, plural } from '../../system/text.ts';
import type { Tool } from '../../protocol/tool.ts';
import type { MailLog } from '../../store/outbox-table.ts';
import type { Child, MemberPolicy } from '../child.ts';
import type { Ending } from '../record.ts';
import type { Mailroom } from './mailroom.ts';
import { type MemberRecord, memberSlot, type TeamRecord } from './record.ts';
import { answerRequest } from './relay.ts';
import {
  afterReminder,
  ASSIGNED,
  DISCHARGED,
  type Duty,
  isWork,
  MAX_WAKES_WITHOUT_WORK,
  unreported,
} from './report-loop.ts';
import { briefing, forwarded, hasTeamTools, LAST_WAKE, reminder, restarted } from './wording.ts';

const MAX_FORWARDED = 24_000;

/** The team, as one of its members sees it. */
export interface MemberHost {
  readonly host: SessionHost;
  readonly record: TeamRecord;
  readonly limits: MemberLimits;
  readonly mail: Mailroom;
  readonly log: MailLog;
  readonly mayMail: boolean;
  readonly closed: boolean;
  toolsOf(name: string): Tool[];
  changed(): void;
  sendReport(member: Member, answer: string, options: { quiet: boolean }): void;
  tellLead(title: string, text: string): void;
  bounce(name: string, reason: string, which?: (id: string) => boolean): void;
  freeTasksOf(name: string): string | undefined;
}

/** One worker, as the lead's process sees it: its mail, its duty to report, and what it has used. */
export class Member implements MemberPolicy {
  readonly child: Child;
  readonly #team: MemberHost;
  #record: MemberRecord;
  #lastAnswer: string | undefined;
  /** Since it was last idle: what it ended each turn with, and what it mailed to the lead. */
  #answers: string[] = [];
  #reports: string[] = [];
  #lacksTools = false;
  #forwardsSinceWork = 0;
  /** Runs while it works. */
  #clock: { since: number; deadline: NodeJS.Timeout } | undefined;
  /** Why baton itself is stopping it. */
  #stopping: { note: string; tellLead: boolean } | undefined;

  constructor(team: MemberHost, record: MemberRecord, adopt: (policy: MemberPolicy) => Child) {
    this.#team = team;
    this.#record = record;
    this.child = adopt(this);
  }

  get record(): MemberRecord {
    return this.#record;
  }

  get name(): string {
    return this.#record.name;
  }

  get membership(): ChildSpec['member'] {
    return { briefing: briefing(this.#team.record, this.#record) };
  }

  get workedMs(): number {
    return this.#record.workedMs + (this.#clock ? Date.now() - this.#clock.since : 0);
  }

  /** A failed member's mail waits, unless it is the lead who writes. */
  receive(message: Message): void {
    if (this.#record.state === 'failed' && message.from !== LEAD) return;
    this.save({ state: 'working' });
    this.child.wake(message);
  }

  /** Goes on with what the end of the last baton cut off. */
  resume(): void {
    const { name, state } = this.#record;
    const hasMail = state === 'idle' && this.#team.mail.unread(name).length > 0;
    if (state === 'working' || hasMail) this.child.wake();
    this.child.resumeTakeover();
  }

  reported(body: string): void {
    this.#reports.push(body);
    this.save({ duty: { ...this.#record.duty, owed: false } });
  }

  async stop(note: string, { tellLead = false } = {}): Promise<void> {
    this.#stopping = { note, tellLead };
    await this.child.stop();
  }

  save(change: Partial<MemberRecord>): void {
    const record = { ...this.#record, ...change };
    if (JSON.stringify(record) === JSON.stringify(this.#record)) return;
    memberSlot(this.#team.host, record.name).set(record);
    this.#record = record;
    this.#team.changed();
  }

  starting(unconfirmed: readonly Message[]): Message[] {
    const { name, started } = this.#record;
    this.#stopping = undefined;
    this.#startClock();
    this.#team.bounce(name, 'it was cut off as the mail arrived', (id) =>
      unconfirmed.some((each) => each.id === id),
    );
    // A session holds what it finds in its inbox, until something new wakes it.
    if (started) return [restarted(this.#team.log.lastFrom(name))];
    this.save({ started: true });
    return [];
  }

  observe(event: AgentEvent, agent: Agent): void {
    if (event.type === 'session-info') this.#lacksTools = event.info.lacksTools === true;
    const { name, duty, turns } = this.#record;
    this.#team.changed();
    switch (event.type) {
      case 'team-request':
        return void answerRequest(event, this.#team.toolsOf(name), this.child.ref.workspace).then((answer) =>
          agent.send(answer),
        );
      case 'status':
        return event.status.state === 'idle' ? undefined : this.#startClock();
      case 'tool-start':
        return isWork(event.call) ? this.#owe({ ...duty, owed: true }) : undefined;
      case 'reply':
        this.#lastAnswer = event.text;
        this.#answers.push(event.text);
        return;
      case 'usage':
        return this.save({ tokens: event.usage.inputTokens + event.usage.outputTokens });
      case 'item':
        if (event.item.type === 'user') this.#owe(ASSIGNED);
        if (event.item.type !== 'assistant') return;
        this.save({ turns: turns + 1 });
        if (turns >= this.#team.limits.turns) this.#reachLimit(this.#team.limits.turns, 'turn');
    }
  }

  /** Work is owed from when it is read, or a report on earlier work would settle it. */
  delivered({ assigns }: Outgoing): void {
    if (assigns) this.#owe(ASSIGNED);
  }

  worktreeChanged(): void {
    this.#team.changed();
  }

  ending({ state, text }: Ending): void {
    this.#stopClock();
    if (this.#team.closed) return;
    if (state === 'done') return this.#finished(text);
    const { name } = this.#record;
    const { stoppedAt } = this.child;
    const { note, tellLead } = this.#stopping ?? {
      note: state === 'failed' ? text : `stopped ${stoppedAt ? `at ${stoppedAt}` : 'by the user'}`,
      tellLead: true,
    };
    if (this.#record.state === 'stopped' && state === 'stopped') return;
    this.save({ state, note: oneLine(note) });
    if (state === 'stopped') this.#team.bounce(name, note);
    const freed = this.#team.freeTasksOf(name);
    if (!tellLead) return;
    const advice =
      state === 'failed'
        ? 'A message from you restarts it, with its history and unread mail.'
        : this.#lastAnswer && `Its last answer:\n${clipMiddle(this.#lastAnswer, MAX_FORWARDED)}`;
    const headline = state === 'failed' ? `${name} failed: ${note}` : `${name} was ${note}.`;
    this.#team.tellLead(oneLine(headline, 160), [headline, freed, advice].filter(Boolean).join('\n'));
  }

  #finished(text: string): void {
    const { name, agent, duty } = this.#record;
    // Its briefing was written for the agent that it began with.
    if (this.#lacksTools || !hasTeamTools(agent) || !hasTeamTools(this.child.ref.agent ?? 'baton'))
      return this.#forward(this.#lastAnswer ?? text, 'reported');
    const reminded = afterReminder(duty);
    if (reminded && this.#team.mayMail) {
      this.save({ duty: reminded });
      return this.child.wake(reminder());
    }
    const answers = unreported(this.#answers, this.#reports);
    if (answers.length === 0 && !duty.owed) return this.#idle('reported');
    const hasReported = !duty.owed && this.#reports.length > 0;
    this.#forward(forwarded(name, answers, hasReported), hasReported ? 'reported' : 'answer forwarded');
  }

  #forward(answer: string, note: string): void {
    const quiet = ++this.#forwardsSinceWork > MAX_WAKES_WITHOUT_WORK;
    const warning = this.#forwardsSinceWork === MAX_WAKES_WITHOUT_WORK ? LAST_WAKE : '';
    this.#team.sendReport(this, clipMiddle(answer, MAX_FORWARDED) + warning, { quiet });
    this.#idle(note);
  }

  #owe(duty: Duty): void {
    this.#forwardsSinceWork = 0;
    this.save({ duty });
  }

  #idle(note: string): void {
    this.#lastAnswer = undefined;
    this.#answers = [];
    this.#reports = [];
    this.save({ state: 'idle', note, duty: DISCHARGED });
  }

  #startClock(): void {
    if (this.#clock) return;
    const { minutes } = this.#team.limits;
    const left = minutes * 60_000 - this.#record.workedMs;
    const deadline = setTimeout(() => this.#reachLimit(minutes, 'minute'), left).unref();
    this.#clock = { since: Date.now(), deadline };
    this.save({ state: 'working' });
  }

  #stopClock(): void {
    const { workedMs } = this;
    clearTimeout(this.#clock?.deadline);
    this.#clock = undefined;
    this.save({ workedMs });
  }

  #reachLimit(limit: number, unit: 'turn' | 'minute'): void {
    void this.stop(`stopped at its limit of ${plural(limit, unit)} (team_mode.max_${unit}s)`, {
      tellLead: true,
    });
  }
}
