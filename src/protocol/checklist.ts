// The schema is apart, so that the first frame does not load zod.
import type { Todo } from './todo-schema.ts';

export type { Todo };

export function isOpen({ status }: Todo): boolean {
  return status !== 'completed';
}

/** `1/3 done` */
export function progressOf(todos: Todo[]): string {
  return `${todos.filter((todo) => !isOpen(todo)).length}/${todos.length} done`;
}
