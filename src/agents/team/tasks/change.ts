import { UserError } from '../../../system/errors.ts';
import { LEAD } from '../../../protocol/team.ts';
import { blockersOf, isClosed, labelOf, type Task, type Tasks, type TaskStatus } from './task.ts';

export interface Move {
  status?: TaskStatus;
  owner?: string;
}

/** The task after `caller` has moved it. Throws a `UserError` if that is not theirs to do, or not yet. */
export function moved(task: Task, { status, owner }: Move, caller: string, tasks: Tasks): Task {
  const newOwner = owner === task.owner ? undefined : owner;
  if (owner && owner !== caller && caller !== LEAD) {
    throw new UserError(`You are ${caller}, and only the lead assigns tasks to others. Leave out owner.`);
  }
  if (isClosed(task)) {
    if (status === task.status) return task;
    if (status === 'deleted' && caller === LEAD) return { ...task, status };
    throw new UserError(`Task ${labelOf(task)} is ${task.status}. Create a new task for further work.`);
  }
  if (task.owner && task.owner !== caller && caller !== LEAD)
    throw alreadyClaimed(task, 'Take another task.');

  if (status === 'deleted') return { ...task, status };
  const givesBack = status === 'pending' && (!owner || (owner === caller && !newOwner));
  if (givesBack) return { ...task, status, owner: undefined };
  if (!status && !owner) return task;

  const ends = status === 'completed' || status === 'failed';
  if (owner && owner !== caller) {
    if (ends)
      throw new UserError(
        `Only ${owner} can end a task in that name. To end it yourself, give owner "${LEAD}".`,
      );
    return newOwner || task.status === 'failed' ? assigned(task, owner, tasks) : task;
  }
  if (task.owner && task.owner !== caller && !newOwner) {
    throw alreadyClaimed(task, `To take it over, give owner "${LEAD}".`);
  }
  if (!status && !newOwner && task.status !== 'failed') return task;
  if (!status || status === 'pending') return assigned(task, caller, tasks);
  if (status !== 'failed') requireUnblocked(task, tasks);
  if (status === 'claimed' && task.status === 'in_progress' && !newOwner) return task;
  return { ...task, status, owner: caller };
}

function assigned(task: Task, owner: string, tasks: Tasks): Task {
  return { ...task, owner, status: blockersOf(task, tasks).length > 0 ? 'pending' : 'claimed' };
}

function alreadyClaimed(task: Task, remedy: string): UserError {
  return new UserError(`already_claimed: task ${labelOf(task)} belongs to ${task.owner}. ${remedy}`);
}

function requireUnblocked(task: Task, tasks: Tasks): void {
  const blockers = blockersOf(task, tasks).map((blocker) => `${labelOf(blocker)} (${blocker.status})`);
  if (blockers.length === 0) return;
  throw new UserError(
    `blocked_by: task ${labelOf(task)} waits for ${blockers.join(', ')}. ` +
      'To be woken when it is ready, give your name as owner with no status.',
  );
}
