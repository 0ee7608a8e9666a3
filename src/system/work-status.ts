// Apart from the schemas, so that the first frame does not load zod.
import type { Todo } from '../protocol/checklist.ts';
import type { Work } from '../protocol/work.ts';
import type { SessionView } from '../protocol/session-view.ts';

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

/** The status of a session that is asking about trust or a model before its first message. */
export const SETTING_UP = 'setting up';

/** The activity of a sub-agent or member while one of its questions is open. */
export const ASKING = 'waiting for your answer';

/** When the session will next wake by itself. */
export function nextWakeUp({ inbox }: SessionView): number | undefined {
  const times = inbox.flatMap(({ state, dueAt = 0 }) =>
    state === 'waiting' && dueAt > Date.now() ? dueAt : [],
  );
  return times.length > 0 ? Math.min(...times) : undefined;
}

/** Whether ending the session would stop something. A menu that was left open is not work. */
export function hasWork(view: SessionView): boolean {
  const { status, work } = view;
  return (
    (status.state !== 'idle' && status.detail !== SETTING_UP) ||
    work.some(isActive) ||
    nextWakeUp(view) !== undefined
  );
}

/** `at 15:00`, or `on Mon 28 Dec at 15:00` if that is not today. */
export function timeAhead(at: number): string {
  const date = new Date(at);
  const [weekday, month, day] = date.toDateString().split(' ');
  const isToday = date.toDateString() === new Date().toDateString();
  return `${isToday ? '' : `on ${weekday} ${Number(day)} ${month} `}at ${date.toTimeString().slice(0, 5)}`;
}
