import { randomUUID } from 'node:crypto';
import type { AgentLimits, ChildSpec, OpenChild } from '../protocol/child.ts';
import type { ChildSessions } from '../protocol/child-sessions.ts';
import type { Grant } from '../protocol/rules.ts';
import type { Endpoint } from '../protocol/endpoint.ts';
import { UserError } from '../system/errors.ts';
import type { AgentEvent } from '../protocol/event.ts';
import type { SessionHost } from '../protocol/feature.ts';
import { oneLine } from '../system/text.ts';
import { Child, type MemberPolicy } from './child.ts';
import type { Worktrees } from './worktrees.ts';
import { isWithin } from '../system/within.ts';
import { noWorktree } from '../workspace/worktrees/create.ts';
import type { AdoptRules } from './question-relay.ts';
import { type ChildRecord, recordSlot } from './record.ts';
import { Semaphore } from '../system/semaphore.ts';
import type { Worktree } from '../config/worktree-records.ts';

/** Stops a model that spawns without end. */
const MAX_ACTIVE = 100;

export interface SupervisorOptions {
  host: SessionHost;
  openChild: OpenChild;
  sessions: ChildSessions;
  /** 0 in the user's own session. */
  depth: number;
  limits: AgentLimits;
  /** That of a profile or a model; without a name, the session's own. */
  endpoint(name?: string): Endpoint | undefined;
  grant(): Grant;
  adoptRules: AdoptRules;
  worktrees: Worktrees;
  /** A child that can change files does not start until this resolves. */
  beforeWriting?(): Promise<void>;
}

/** `name` starts the handle. */
export type ChildSetup = { name: string } & Pick<
  ChildRecord,
  'agent' | 'workspace' | 'role' | 'model' | 'launcher'
>;

export function newRecord(handle: string, task: string, { name: _name, ...setup }: ChildSetup): ChildRecord {
  return { ...setup, handle, sessionId: randomUUID(), title: oneLine(task), outbox: [] };
}

/** Knows when the user is waiting for the model's next step, which no wait for a child may put off. */
class FollowUpWatch {
  #waiting = false;
  #arrival = Promise.withResolvers<void>();

  /** Resolves once a follow-up is waiting, which may be now. */
  get arrived(): Promise<void> {
    return this.#arrival.promise;
  }

  observe(event: AgentEvent): void {
    if (event.type !== 'inbox') return;
    const waiting = event.messages.some(
      ({ kind, state, when }) => kind === 'user' && state === 'waiting' && when === 'next-step',
    );
    if (waiting) this.#arrival.resolve();
    else if (this.#waiting) this.#arrival = Promise.withResolvers();
    this.#waiting = waiting;
  }
}

/** A session's sub-agents, those from before a restart included. */
export class Supervisor {
  readonly followUp = new FollowUpWatch();
  readonly #options: SupervisorOptions;
  readonly #concurrency: Semaphore;
  readonly #children = new Map<string, Child>();
  /** A team's members, which the limit on concurrency leaves out, and which the team's tools manage. */
  readonly #members = new Map<string, Child>();

  constructor(options: SupervisorOptions) {
    this.#options = options;
    this.#concurrency = new Semaphore(options.limits.concurrent);
    for (const { id, kind, member } of options.host.work.list()) {
      const record = kind === 'agent' && !member && recordSlot(options.host, id).get();
      if (record) this.#children.set(id, this.#childOf(record));
    }
  }

  get children(): Child[] {
    return [...this.#children.values()];
  }

  /** A team's members too. */
  get all(): Child[] {
    return [...this.children, ...this.#members.values()];
  }

  /** Those that its children and members have to themselves, each once. */
  get worktrees(): Worktree[] {
    const records = this.all.flatMap(({ worktree }) => worktree?.record ?? []);
    return [...new Map(records.map((record) => [record.root, record])).values()];
  }

  /** Moves a child that is yet to start into a worktree. */
  async inWorktree(setup: ChildSetup, name: string | true): Promise<ChildSetup> {
    try {
      if (setup.launcher) throw new UserError('it works on another machine');
      const { workspace } = await this.#options.worktrees.open(name, setup.workspace);
      return { ...setup, workspace };
    } catch (error) {
      throw new UserError(noWorktree('the agent', 'worktree', error));
    }
  }

  spawn(task: string, setup: ChildSetup): Child {
    const { name } = setup;
    if (this.children.filter((child) => child.active).length >= MAX_ACTIVE) {
      throw new UserError(`${MAX_ACTIVE} agents are working or queued, which is the limit. Wait for some.`);
    }
    const namesakes = this.children.filter(({ handle }) => handle.startsWith(`${name}#`));
    const handle = `${name}#${namesakes.length + 1}`;
    const child = this.#childOf(newRecord(handle, task, setup));
    child.send(task);
    this.#children.set(handle, child);
    return child;
  }

  addMember(record: ChildRecord, policy: MemberPolicy): Child {
    const child = this.#childOf(record, policy);
    this.#members.set(record.handle, child);
    return child;
  }

  /** Stops a member for good. It can still be viewed. */
  async removeMember(child: Child): Promise<void> {
    this.#members.delete(child.handle);
    this.#options.host.work.control(child.handle, {
      stop: async () => {},
      view: () => child.view,
      message() {
        throw new UserError(`${child.handle} ended with its team.`);
      },
    });
    child.abandonTakeover();
    await child.stop();
  }

  named(handle: string): Child {
    const child = this.all.find((each) => each.handle === handle.trim().toLowerCase());
    if (child) return child;
    const known = this.all.map((each) => each.handle).join(', ') || 'none yet';
    throw new UserError(`There is no agent ${JSON.stringify(oneLine(handle))}. The handles are: ${known}.`);
  }

  /** One line on where a child stands. */
  describe({ handle }: Child): string {
    const work = this.#options.host.work.list().find(({ id }) => id === handle);
    return [handle, work?.state, work?.title, work?.activity].filter(Boolean).join(' · ');
  }

  /** Tells the working children what the parent may do now. */
  passDown(): void {
    for (const child of this.all) child.inherit(this.#options.grant());
  }

  async close(): Promise<void> {
    for (const child of this.all) child.abandonTakeover();
    await Promise.all(this.all.map((child) => child.stop()));
    const { worktrees } = this.#options;
    await worktrees.close();
    for (const child of this.children) {
      const worktree = child.worktree?.record;
      if (worktree?.temporary) await worktrees.removeIfDone(worktree);
    }
  }

  #childOf(record: ChildRecord, policy?: MemberPolicy): Child {
    const { host, openChild, sessions, beforeWriting, worktrees, adoptRules } = this.#options;
    const isLocal = !record.launcher;
    const worktree = isLocal ? worktrees.at(record.workspace) : undefined;
    const isApart = worktree !== undefined && worktree.root !== worktrees.own?.root;
    const inProject =
      isLocal && isWithin(worktrees.originOf(host.info.workspace), worktrees.originOf(record.workspace));
    return new Child(record, {
      host,
      concurrency: policy ? new Semaphore(1) : this.#concurrency,
      policy,
      sessions,
      beforeWriting,
      worktrees: isApart ? worktrees : undefined,
      // So that a team of three is approved once.
      adoptRules: inProject && (policy || isApart) ? adoptRules : undefined,
      open: (emit) => openChild({ ...this.#specOf(record), member: policy?.membership }, emit),
    });
  }

  /** The grant and the server are the parent's of the moment, so that no key is stored. */
  #specOf({ sessionId, agent, workspace, role, model, launcher }: ChildRecord): ChildSpec {
    const { host, depth, limits } = this.#options;
    const parentId = host.info.id;
    return {
      sessionId,
      parentId,
      workspace,
      ...this.#options.grant(),
      depth: depth + 1,
      limits,
      role,
      launcher,
      ...(agent ? { agent, model } : { endpoint: this.#options.endpoint(model) }),
    };
  }
}
