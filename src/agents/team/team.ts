import { UserError } from '../../system/errors.ts';
import type { SessionHost, Slot } from '../../protocol/feature.ts';
import type { Outgoing } from '../../protocol/outbox.ts';
import { LEAD, type MemberLimits } from '../../protocol/team.ts';
import { oneLine } from '../../system/text.ts';
import type { Tool } from '../../protocol/tool.ts';
import type { MailLog } from '../../store/outbox-table.ts';
import { asMessage } from '../child-store.ts';
import { type Letter, Mailroom } from './mailroom.ts';
import type { Member, MemberHost } from './member.ts';
import { isRunning, type MemberRecord, type TeamRecord, teamSlot } from './record.ts';
import { kebabCase } from './spec/names.ts';
import { TaskBoard } from './tasks/board.ts';
import { describeFreed, type TaskNotice } from './tasks/notices.ts';
import { describeTask, type Task, taskSchema } from './tasks/task.ts';
import { notice } from './wording.ts';

/** No member can have this name. */
const BOARD = 'task board';

interface TeamOptions {
  host: SessionHost;
  log: MailLog;
  limits: MemberLimits;
  /** The tools that act as this member. */
  toolsOf(name: string): Tool[];
  changed(): void;
}

/** A running team: who is in it, and how mail and tasks reach them. */
export class Team implements MemberHost {
  readonly members = new Map<string, Member>();
  readonly host: SessionHost;
  readonly log: MailLog;
  readonly limits: MemberLimits;
  readonly toolsOf: TeamOptions['toolsOf'];
  readonly changed: TeamOptions['changed'];
  readonly mail: Mailroom;
  readonly board: TaskBoard;
  /** The team is ending, so the end of a member is not reported. */
  closed = false;
  #record: TeamRecord;

  constructor(record: TeamRecord, { host, log, limits, toolsOf, changed }: TeamOptions) {
    this.#record = record;
    this.host = host;
    this.log = log;
    this.limits = limits;
    this.toolsOf = toolsOf;
    this.changed = changed;
    this.mail = new Mailroom(host);
    const stored: Task[] = [];
    for (let task; (task = this.#taskSlot(String(stored.length + 1)).get());) stored.push(task);
    this.board = new TaskBoard(stored, {
      workers: () => this.roster,
      commit: (tasks, notices) => this.#commitTasks(tasks, notices),
    });
  }

  get record(): TeamRecord {
    return this.#record;
  }

  /** Every member but the lead. */
  get roster(): MemberRecord[] {
    return [...this.members.values()].map(({ record }) => record);
  }

  get mayMail(): boolean {
    return this.mail.sent < this.limits.messages;
  }

  named(given: string): Member {
    const member = this.members.get(given) ?? this.members.get(kebabCase(given.replace(/(?<=.)@.*/, '')));
    if (member) return member;
    const names = [LEAD, ...this.members.keys()].join(', ');
    throw new UserError(`"${oneLine(given)}" is not a worker of this team. The roster: ${names}.`);
  }

  /** `to` is a name, or `*` for everyone else who is running. Throws a `UserError` if nothing was sent. */
  send(to: string, letter: Letter): Outgoing[] {
    const { from, body } = letter;
    const recipients = this.#recipients(from, to);
    this.#checkAllowance();
    this.mail.checkRoom(body, recipients);
    const sender = this.members.get(from);
    const reports = sender !== undefined && recipients.includes(LEAD);
    const copies = this.mail.post(
      { ...letter, body: reports ? withWorktreeNote(body, sender) : body },
      recipients,
    );
    if (reports) sender.reported(body);
    this.#handOut(copies);
    return copies;
  }

  /** Sends the lead an answer in a member's name. No limit holds it back: it was paid for. */
  sendReport(member: Member, answer: string, { quiet }: { quiet: boolean }): void {
    this.mail.post({ from: member.record.name, body: withWorktreeNote(answer, member), quiet }, [LEAD]);
  }

  tellLead(title: string, text: string): void {
    this.host.post(notice(title, text));
  }

  /** Gives up a member's unread mail. */
  bounce(name: string, reason: string, which?: (id: string) => boolean): void {
    const failed = this.mail.fail(name, reason, which);
    if (failed.length === 0) return;
    const lines = failed.slice(0, 20).map(({ from, text }) => `- from ${from}: ${text}`);
    const text = [`${name} may not have read this mail (${reason}):`, ...lines].join('\n');
    this.host.post(notice(`mail to ${name} failed`, text), { quiet: true });
  }

  freeTasksOf(name: string): string | undefined {
    return describeFreed(this.board.release(name));
  }

  /** Wakes the lead if nobody is left working on the open tasks, once for each state of the board. */
  checkForStall(): void {
    if (this.closed || [...this.members.values()].some(({ child }) => child.active)) return;
    const open = this.board.unfinished();
    if (open.length === 0 || this.#record.stallTold) return;
    const lines = open.slice(0, 50).map(describeTask);
    this.host.atomically(() => {
      this.#save({ stallTold: true });
      const advice = 'Assign, finish or delete them, or tell the user why they stay open.';
      this.tellLead(
        'everyone is idle with tasks open',
        ['Everyone is idle, and these tasks are open:', ...lines, advice].join('\n'),
      );
    });
  }

  #recipients(from: string, to: string): string[] {
    if (to === '*') {
      const running = this.roster.filter(isRunning);
      const others = [LEAD, ...running.map(({ name }) => name)].filter((name) => name !== from);
      if (others.length > 0) return others;
      throw new UserError('No other member is running, so nothing was sent.');
    }
    const member =
      /^(team-)?lead(er)?$/i.test(to) && !this.members.has(to) ? undefined : this.named(to).record;
    const name = member?.name ?? LEAD;
    if (name === from) throw new UserError(`You are ${from}. Send it to another member.`);
    if (member?.state === 'stopped')
      throw new UserError(`${name} is no longer running (${member.note}), so nothing was sent.`);
    return [name];
  }

  #checkAllowance(): void {
    if (this.mayMail) return;
    const reached = `The team has reached its limit of ${this.limits.messages} messages (team_mode.max_messages)`;
    if (!this.#record.limitTold) {
      this.#save({ limitTold: true });
      this.tellLead(reached, `${reached}. The members' last answers will still be forwarded to you.`);
    }
    throw new UserError(`${reached}, so nothing was sent. End your turn with your result.`);
  }

  #handOut(copies: Outgoing[]): void {
    for (const copy of copies) this.members.get(copy.to)?.receive(asMessage(copy));
    this.changed();
  }

  #commitTasks(tasks: Task[], notices: TaskNotice[]): void {
    const copies: Outgoing[] = [];
    this.host.atomically(() => {
      for (const task of tasks) this.#taskSlot(task.id).set(task);
      if (this.#record.stallTold) this.#save({ stallTold: false });
      for (const { to, ...letter } of notices) {
        if (this.members.get(to)?.record.state !== 'stopped')
          copies.push(...this.mail.post({ ...letter, from: BOARD }, [to]));
      }
    });
    this.#handOut(copies);
  }

  #taskSlot(id: string): Slot<Task> {
    return this.host.slot(`team-task:${this.#record.id}:${id}`, taskSchema);
  }

  #save(change: Partial<TeamRecord>): void {
    const record = { ...this.#record, ...change };
    teamSlot(this.host).set(record);
    this.#record = record;
  }
}

/** A report says where the work is. */
function withWorktreeNote(body: string, { record: { worktree }, child }: Member): string {
  // A worktree from an earlier version has no record to measure it by.
  return worktree
    ? `${body}\n\n${child.worktree?.note ?? `[Branch ${worktree.branch}, in the worktree ${worktree.root}]`}`
    : body;
}
