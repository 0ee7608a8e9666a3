// Apart from the schemas, so that the first frame does not load zod.
import type { Todo } from '../protocol/checklist.ts';
import type { Work } from '../protocol/work.ts';

export function isActive(work: Work): boolean {
  return work.state === 'queued' || work.state === 'running';
}

export function isOpen({ status }: Todo): boolean {
  return status !== 'completed';
}

/** `1/3 done` */
export function progressOf(todos: Todo[]): string {
  return `${todos.filter((todo) => !isOpen(todo)).length}/${todos.length} done`;
}
