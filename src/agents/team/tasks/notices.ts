import { LEAD, type TeamMember } from '../../../protocol/team.ts';
import { isOpen, labelOf, type Task, type Tasks } from './task.ts';

export type Worker = Pick<TeamMember, 'name' | 'state'>;

/** News of a task, which wakes its recipient. */
export interface TaskNotice {
  to: string;
  /** One line, for the transcript and the mail log. */
  summary: string;
  body: string;
  /** Whether it gives the recipient work, on which a report is then due. */
  assigns: boolean;
}

function notice(
  to: string,
  task: Task,
  news: string,
  more: (string | undefined)[],
  assigns = false,
): TaskNotice {
  const summary = `Task ${labelOf(task)} ${news}`;
  return { to, summary, body: [`${summary}.`, ...more].filter(Boolean).join('\n\n'), assigns };
}

/** Who must hear that `caller` changed a task. The caller learns it from the result. */
export function noticesOfChange(
  before: Task | undefined,
  after: Task,
  caller: string,
  tasks: Tasks,
): TaskNotice[] {
  const notices: TaskNotice[] = [];
  const held = before?.status === 'claimed' || before?.status === 'in_progress' ? before.owner : undefined;
  if (held && (after.owner !== held || after.status === 'deleted')) {
    notices.push(notice(held, after, 'is no longer yours', ['Stop working on it.', after.note]));
  }
  if (held && after.owner === held && after.status === 'pending') {
    notices.push(
      notice(held, after, 'now waits for another', ['Pause it. You will be told when it is ready.']),
    );
  }
  if (after.owner && after.owner !== held && after.status === 'claimed') {
    const how = 'Do it, mark it completed or failed with team_task_update, and report to the lead.';
    notices.push(notice(after.owner, after, 'is yours', [after.description, after.note, how], true));
  }
  if (after.status === 'failed' && before?.status !== 'failed') {
    const waiting = [...tasks.values()].filter((task) => isOpen(task) && task.blockedBy.includes(after.id));
    const stuck = waiting.length > 0 ? `Still blocked by it: ${waiting.map(labelOf).join(', ')}.` : undefined;
    notices.push(notice(LEAD, after, `failed with ${caller}`, [after.note, stuck, 'Reassign or delete it.']));
  }
  if (held === caller && !after.owner) {
    notices.push(notice(LEAD, after, `was given back by ${caller}`, [after.note]));
  }
  return notices.filter(({ to }) => to !== caller);
}

/** Offers each task to one idle worker with nothing in hand, since waking them all costs a turn each. */
export function offers(ready: Task[], caller: string, workers: Worker[], tasks: Tasks): TaskNotice[] {
  const busy = new Set(
    [...tasks.values()].filter((task) => isOpen(task) && task.status !== 'pending').map(({ owner }) => owner),
  );
  const free = workers.filter(({ name, state }) => state === 'idle' && name !== caller && !busy.has(name));
  return ready
    .map((task, index) => {
      const worker = free[index]?.name;
      const advice = worker
        ? 'If it suits your role, claim it with team_task_update.'
        : 'No worker is free to be offered it.';
      return notice(worker ?? LEAD, task, 'is ready and has no owner', [task.description, advice]);
    })
    .filter(({ to }) => to !== caller);
}

/** A sentence for the notice of a member's end, or nothing if it held no task. */
export function describeFreed(freed: Task[]): string | undefined {
  return freed.length > 0 ? `Its tasks are free again: ${freed.map(labelOf).join(', ')}.` : undefined;
}
