import { randomUUID } from 'node:crypto';
import type { Paths } from '../../config/paths.ts';
import { UserError } from '../../system/errors.ts';
import type { SessionHost } from '../../protocol/feature.ts';
import type { MemberLimits } from '../../protocol/team.ts';
import { oneLine } from '../../system/text.ts';
import type { Tool } from '../../protocol/tool.ts';
import type { MailLog } from '../../store/outbox-table.ts';
import type { Catalogue } from '../catalogue.ts';
import { recordSlot } from '../record.ts';
import { type ChildSetup, newRecord, type Supervisor } from '../supervisor.ts';
import { Member } from './member.ts';
import { memberTools, shutdownAnswerTools, type TeamAccess } from './member-tools.ts';
import { snapshotOf } from './overview.ts';
import { type MemberRecord, memberSlot, type TeamRecord, teamSlot } from './record.ts';
import { ASSIGNED } from './report-loop.ts';
import { kebabCase } from './spec/names.ts';
import type { MemberSpec, TeamSpec } from './spec/spec.ts';
import { Team } from './team.ts';
import { createWorktree, noWorktree } from '../../workspace/worktrees/create.ts';
import { type Checkout, forgetWorktree } from '../../config/worktree-records.ts';
import { removeWorktree } from '../../workspace/worktrees/remove.ts';

/** A busy team changes thousands of times a second. */
const SNAPSHOT_INTERVAL_MS = 100;

export interface LeadershipOptions {
  host: SessionHost;
  supervisor: Supervisor;
  log: MailLog;
  limits: MemberLimits;
  paths: Paths;
  env: NodeJS.ProcessEnv;
}

interface WorktreeCleanup {
  removedWorktrees: string[];
  /** What holds work, and so was left. */
  kept: string[];
}

interface NewMember extends MemberSpec {
  setup: ChildSetup;
  checkout?: Checkout;
}

/** Creates, restores and deletes the one team that a session may lead, and shows it to the client. */
export class Leadership {
  readonly #options: LeadershipOptions;
  readonly #tools = new Map<string, Tool[]>();
  #team: Team | undefined;
  #creating = false;
  #snapshotTimer: NodeJS.Timeout | undefined;

  constructor(options: LeadershipOptions) {
    this.#options = options;
  }

  get team(): Team | undefined {
    return this.#team;
  }

  require(teamRunId: string | undefined): Team {
    const team = this.#team;
    if (!team || team.closed) throw new UserError('You are in no team. team_create starts one.');
    const { id, name } = team.record;
    if (!teamRunId || teamRunId === id || kebabCase(teamRunId) === name) return team;
    throw new UserError(
      `You are not in the team "${oneLine(teamRunId)}". Leave out teamRunId to mean ${name}.`,
    );
  }

  /** The tools that act as this participant. */
  toolsOf(caller: string): Tool[] {
    const access: TeamAccess = (teamRunId) => ({ team: this.require(teamRunId), caller });
    const tools = this.#tools.get(caller) ?? [...memberTools(access), ...shutdownAnswerTools(access)];
    this.#tools.set(caller, tools);
    return tools;
  }

  restore(): void {
    const { host, supervisor } = this.#options;
    const record = teamSlot(host).get();
    if (!record) return;
    const team = this.#open(record);
    for (const name of record.members) {
      const stored = memberSlot(host, name).get();
      const child = stored && recordSlot(host, stored.workId).get();
      if (child)
        team.members.set(name, new Member(team, stored, (policy) => supervisor.addMember(child, policy)));
    }
    team.mail.resendToLead();
    for (const member of team.members.values()) member.resume();
    this.show();
  }

  /** Nobody starts unless everyone can be set up. */
  async create(spec: TeamSpec, catalogue: Catalogue, signal: AbortSignal): Promise<TeamRecord> {
    if (this.#team)
      throw new UserError(`You already lead ${this.#team.record.name}. Use it, or team_delete it first.`);
    // Another vendor's agent may make two calls at once.
    if (this.#creating) throw new UserError('Another team is being created, and you can lead only one.');
    this.#creating = true;
    try {
      return await this.#assemble(spec, catalogue, signal);
    } finally {
      this.#creating = false;
    }
  }

  async #assemble(spec: TeamSpec, catalogue: Catalogue, signal: AbortSignal): Promise<TeamRecord> {
    const { host, limits, paths, env } = this.#options;
    if (spec.members.length >= limits.members)
      throw new UserError(
        `A team has at most ${limits.members} members, the lead included (team_mode.max_members).`,
      );
    const { name, description, members } = spec;
    const record = { id: randomUUID(), name, description, members: members.map((member) => member.name) };
    const newMembers: NewMember[] = await Promise.all(
      members.map(async (member) => ({ ...member, setup: await catalogue.setUp(member) })),
    );
    try {
      for (const member of newMembers.filter(({ worktree }) => worktree)) {
        const { workspace, launcher } = member.setup;
        if (launcher) throw new UserError(`${member.name} works on another machine. Leave out worktree.`);
        member.checkout = await createWorktree(`${name}/${member.name}`, { workspace, paths, env }).catch(
          (error: unknown) => {
            throw new UserError(noWorktree(member.name, 'worktree', error));
          },
        );
      }
      signal.throwIfAborted();
      host.atomically(() => {
        teamSlot(host).set(record);
        const team = this.#open(record);
        for (const member of newMembers) this.#addMember(team, member);
      });
    } catch (error) {
      await this.#removeMembers();
      await this.#removeWorktrees(newMembers.map(({ checkout }) => checkout));
      throw error;
    }
    this.show();
    return record;
  }

  async delete(team: Team): Promise<WorktreeCleanup> {
    const { host } = this.#options;
    host.atomically(() => {
      teamSlot(host).set(null);
      team.mail.clear(team.record.members);
    });
    await this.#removeMembers();
    const cleanup = await this.#removeWorktrees(team.roster.map(({ worktree }) => worktree));
    if (cleanup.kept.length > 0) host.tell([...cleanup.kept, '/land merges what was kept.'].join('\n'));
    return cleanup;
  }

  show(): void {
    clearTimeout(this.#snapshotTimer);
    this.#snapshotTimer = undefined;
    this.#options.host.emit({ type: 'team', team: this.#team && snapshotOf(this.#team) });
  }

  /** Call before the members are stopped, so that they stay as they were for the next baton. */
  close(): void {
    clearTimeout(this.#snapshotTimer);
    if (this.#team) this.#team.closed = true;
  }

  async #removeMembers(): Promise<void> {
    const members = [...(this.#team?.members.values() ?? [])];
    this.close();
    this.#team = undefined;
    this.show();
    await Promise.all(members.map(({ child }) => this.#options.supervisor.removeMember(child)));
  }

  async #removeWorktrees(worktrees: (Checkout | undefined)[]): Promise<WorktreeCleanup> {
    const cleanup: WorktreeCleanup = { removedWorktrees: [], kept: [] };
    for (const worktree of worktrees.filter((each) => each !== undefined)) {
      const { removed, kept } = await removeWorktree(worktree, this.#options.env);
      if (removed) cleanup.removedWorktrees.push(worktree.root);
      if (kept) cleanup.kept.push(kept);
      else await forgetWorktree(this.#options.paths, worktree);
    }
    return cleanup;
  }

  #open(record: TeamRecord): Team {
    const team: Team = new Team(record, {
      ...this.#options,
      toolsOf: (name) => this.toolsOf(name),
      changed: () => {
        if (!team.closed) this.#snapshotTimer ??= setTimeout(() => this.show(), SNAPSHOT_INTERVAL_MS);
      },
    });
    return (this.#team = team);
  }

  #addMember(team: Team, { name, prompt, setup, checkout }: NewMember): void {
    const { host, supervisor } = this.#options;
    const workId = `${name}@${team.record.name}`;
    const record: MemberRecord = {
      name,
      workId,
      agent: setup.agent ?? 'baton',
      state: 'working',
      duty: ASSIGNED,
      turns: 0,
      tokens: 0,
      workedMs: 0,
      worktree: checkout,
    };
    memberSlot(host, name).set(record);
    const child = newRecord(workId, prompt, { ...setup, workspace: checkout?.workspace ?? setup.workspace });
    const member = new Member(team, record, (policy) => supervisor.addMember(child, policy));
    team.members.set(name, member);
    member.child.send(prompt);
  }
}
