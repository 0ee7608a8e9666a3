import { UserError } from '../../../system/errors.ts';
import { LEAD, type TeamSnapshot } from '../../../protocol/team.ts';
import { SNAPSHOT_BOUNDS } from '../../../protocol/team-bounds.ts';
import { oneLine } from '../../../system/text.ts';
import { isRunning } from '../record.ts';
import { kebabCase } from '../spec/names.ts';
import { type Move, moved } from './change.ts';
import { noticesOfChange, offers, type TaskNotice, type Worker } from './notices.ts';
import {
  blockersOf,
  cycleThrough,
  isClosed,
  isOpen,
  isReady,
  labelOf,
  type Task,
  TASK_LIMITS,
  type Tasks,
} from './task.ts';

/** The team, as its board sees it. */
interface BoardHost {
  /** Every member but the lead. */
  workers(): Worker[];
  /** Stores the tasks and sends the notices, in one transaction. */
  commit(changed: Task[], notices: TaskNotice[]): void;
}

interface NewTask {
  subject: string;
  description?: string;
  blockedBy?: string[];
  owner?: string;
}

interface TaskUpdate extends Move {
  blockedBy?: string[];
  note?: string;
}

interface TaskChange {
  task: Task;
  /** The tasks that no longer wait for anything. */
  unblocked: Task[];
}

/** A team's tasks. One process holds it and no method awaits, which is what makes a claim atomic. */
export class TaskBoard {
  readonly #host: BoardHost;
  #tasks: Tasks;

  constructor(stored: Task[], host: BoardHost) {
    this.#tasks = new Map(
      stored.toSorted((a, b) => Number(a.id) - Number(b.id)).map((task) => [task.id, task]),
    );
    this.#host = host;
  }

  /** By id, deleted ones too. Here and in `get`, `blockedBy` holds only what a task still waits for. */
  list(): Task[] {
    return [...this.#tasks.keys()].map((id) => this.get(id));
  }

  /** Failed ones too, since they can be retried. */
  unfinished(): Task[] {
    return this.list().filter((task) => !isClosed(task));
  }

  get(id: string): Task {
    const task = this.#find(id);
    return { ...task, blockedBy: blockersOf(task, this.#tasks).map((blocker) => blocker.id) };
  }

  create(caller: string, { subject, description = '', blockedBy = [], owner }: NewTask): Task {
    if (this.#tasks.size >= TASK_LIMITS.tasks) {
      throw new UserError(
        `This team has reached its limit of ${TASK_LIMITS.tasks} tasks. Start a new team for more.`,
      );
    }
    const id = String(this.#tasks.size + 1);
    const task: Task = { id, subject, description, status: 'pending', blockedBy: this.#blockers(blockedBy) };
    return this.#apply(caller, moved(task, { owner: this.#assignee(owner) }, caller, this.#tasks)).task;
  }

  update(caller: string, id: string, { status, owner, blockedBy, note }: TaskUpdate): TaskChange {
    const before = this.#find(id);
    const edited = blockedBy?.length ? this.#blockedBy(before, blockedBy) : before;
    const after = moved(edited, { status, owner: this.#assignee(owner) }, caller, this.#tasks);
    const restarted = before.status === 'failed' && after.status !== 'failed';
    return this.#apply(caller, { ...after, note: note || (restarted ? undefined : after.note) });
  }

  /** Frees the open tasks of a member that has ended. Whoever reports its end says so: see `describeFreed`. */
  release(member: string): Task[] {
    const freed = [...this.#tasks.values()]
      .filter((task) => task.owner === member && isOpen(task))
      .map((task): Task => ({ ...task, status: 'pending', owner: undefined }));
    if (freed.length > 0) this.#commit(freed, []);
    return freed;
  }

  snapshot(): Pick<TeamSnapshot, 'tasks' | 'progress'> {
    const all = this.list().filter(({ status }) => status !== 'deleted');
    const completed = all.filter(({ status }) => status === 'completed');
    const surplus = new Set(completed.slice(0, Math.max(0, all.length - SNAPSHOT_BOUNDS.tasks)));
    const tasks = all
      .filter((task) => !surplus.has(task))
      .slice(0, SNAPSHOT_BOUNDS.tasks)
      .map(({ id, subject, status, owner, blockedBy }) => ({ id, subject, status, owner, blockedBy }));
    return { tasks, progress: { completed: completed.length, total: all.length } };
  }

  #apply(caller: string, task: Task): TaskChange {
    const before = this.#tasks;
    const after = new Map(before).set(task.id, task);
    const unblocked = [...after.values()]
      .filter((each) => each !== task && isReady(each, after) && !isReady(each, before))
      .map((each): Task => (each.owner ? { ...each, status: 'claimed' } : each));
    const changed = [task, ...unblocked];
    for (const each of unblocked) after.set(each.id, each);

    const unowned = unblocked.filter(({ owner }) => !owner);
    this.#commit(changed, [
      ...changed.flatMap((each) => noticesOfChange(before.get(each.id), each, caller, after)),
      ...offers(unowned, caller, this.#host.workers(), after),
    ]);
    return { task: this.get(task.id), unblocked };
  }

  /** The host sees the new board while it commits, and a failure brings the old one back. */
  #commit(changed: Task[], notices: TaskNotice[]): void {
    const before = this.#tasks;
    this.#tasks = new Map([...before, ...changed.map((task) => [task.id, task] as const)]);
    try {
      this.#host.commit(changed, notices);
    } catch (error) {
      this.#tasks = before;
      throw error;
    }
  }

  #find(id: string): Task {
    const task = this.#tasks.get(id.trim().replace(/^#/, ''));
    if (task) return task;
    throw new UserError(`There is no task "${oneLine(id)}". team_task_list shows the tasks and their ids.`);
  }

  #blockers(ids: string[]): string[] {
    const blockers = ids.map((id) => this.#find(id));
    const deleted = blockers.find(({ status }) => status === 'deleted');
    if (deleted) throw new UserError(`Task ${labelOf(deleted)} is deleted. Leave it out of blockedBy.`);
    return [...new Set(blockers.map(({ id }) => id))];
  }

  /** Adds blockers, and never drops one: the caller may not know of those that others have added. */
  #blockedBy(task: Task, ids: string[]): Task {
    const added = this.#blockers(ids.filter((id) => !task.blockedBy.includes(id)));
    const edited = { ...task, blockedBy: [...new Set([...task.blockedBy, ...added])] };
    const cycle = cycleThrough(edited, this.#tasks)?.map((id) => `#${id}`);
    if (cycle)
      throw new UserError(
        `That would make a cycle, in which no task could start: ${cycle.join(' waits for ')}.`,
      );
    const waits = isOpen(task) && blockersOf(edited, this.#tasks).length > 0;
    return waits ? { ...edited, status: 'pending' } : edited;
  }

  #assignee(given: string | undefined): string | undefined {
    if (!given) return undefined;
    const living = this.#host.workers().filter(isRunning);
    const names = [LEAD, ...living.map(({ name }) => name)];
    const name = names.find((each) => each === given) ?? names.find((each) => each === kebabCase(given));
    if (name) return name;
    throw new UserError(
      `"${oneLine(given)}" is not a running member. Choose an owner from: ${names.join(', ')}.`,
    );
  }
}
