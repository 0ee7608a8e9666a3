import type { Todo } from '../../../protocol/checklist.ts';
import { oneLine } from '../../../system/text.ts';
import { isOpen, progressOf } from '../../../system/work-status.ts';
import { definePanel } from '../../define-panel.tsx';
import { listShare } from '../../panel.ts';
import { dotted, indent, scrolled } from '../../text/rows.ts';
import { glyphs, theme } from '../../theme.ts';

const STYLES: Record<Todo['status'], (text: string) => string> = {
  completed: (text) => theme.dim(`${glyphs.ok} ${text}`),
  in_progress: (text) => `${theme.accent(glyphs.notice)} ${theme.bold(text)}`,
  pending: (text) => `${glyphs.unchecked} ${text}`,
};

export const Checklist = definePanel({
  select: ({ view }) => ({ todos: view.todos, isIdle: view.status.state === 'idle' }),
  draw: ({ todos, isIdle }, { width, spare }) => checklistRows(todos, isIdle, width, listShare(spare)),
});

/** The steps around the current one. Between runs it takes one row, and once all are done, none. */
function checklistRows(todos: Todo[], isIdle: boolean, width: number, limit: number): string[] {
  const current = todos.find((todo) => todo.status === 'in_progress') ?? todos.find(isOpen);
  if (!current || limit < 1) return [];
  const heading = `checklist ${progressOf(todos)}`;
  if (limit === 1 || isIdle) {
    return indent([theme.dim(dotted(heading, oneLine(current.text, width)))]);
  }
  const steps = scrolled(todos, todos.indexOf(current), limit - 1).map(({ entry }) =>
    STYLES[entry.status](oneLine(entry.text, width)),
  );
  return indent([theme.dim(heading), ...indent(steps)]);
}
