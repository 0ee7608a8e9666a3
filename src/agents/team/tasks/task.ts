import { z } from 'zod';
import { teamTaskSchema } from '../../../protocol/team.ts';
import { oneLine } from '../../../system/text.ts';

export const TASK_LIMITS = { tasks: 1000, blockers: 100, subject: 200, description: 16_000 } as const;

/** As stored, `blockedBy` lists finished tasks too. A pending task with an owner is kept for that member. */
export const taskSchema = teamTaskSchema.extend({
  description: z.string(),
  /** The outcome, or why it failed or was given back. */
  note: z.string().optional(),
});
export type Task = z.infer<typeof taskSchema>;
export type TaskStatus = Task['status'];
export type Tasks = ReadonlyMap<string, Task>;

export function isOpen({ status }: Task): boolean {
  return status === 'pending' || status === 'claimed' || status === 'in_progress';
}

/** Nobody can work on it any more. A failed task can still be retried. */
export function isClosed({ status }: Task): boolean {
  return status === 'completed' || status === 'deleted';
}

export function blockersOf(task: Task, tasks: Tasks): Task[] {
  return task.blockedBy.flatMap((id) => tasks.get(id) ?? []).filter((blocker) => !isClosed(blocker));
}

export function isReady(task: Task, tasks: Tasks): boolean {
  return task.status === 'pending' && blockersOf(task, tasks).length === 0;
}

/** The ids along a chain of dependencies from the task back to itself, if there is one. */
export function cycleThrough(task: Task, tasks: Tasks): string[] | undefined {
  const routes = new Map(task.blockedBy.map((id) => [id, [task.id, id]]));
  // A map's iterator also visits what is added meanwhile, which makes this a breadth-first search.
  for (const [id, route] of routes) {
    if (id === task.id) return route;
    for (const next of tasks.get(id)?.blockedBy ?? [])
      if (!routes.has(next)) routes.set(next, [...route, next]);
  }
  return undefined;
}

/** `#2 "Write the tests"` */
export function labelOf({ id, subject }: Task): string {
  return `#${id} "${oneLine(subject)}"`;
}

/** A line in a list of tasks. */
export function describeTask(task: Task): string {
  return `- ${labelOf(task)}: ${task.status}${task.owner ? `, with ${task.owner}` : ''}`;
}
