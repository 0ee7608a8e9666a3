import { isOpen, progressOf } from '../../system/work-status.ts';
import type { Todo } from '../../protocol/checklist.ts';
import { oneLine } from '../../system/text.ts';
import type { State } from '../state/store.ts';
import { glyphs, theme } from '../theme.ts';
import { dotted, indent, scrolled } from './rows.ts';

const STYLES: Record<Todo['status'], (text: string) => string> = {
  completed: (text) => theme.dim(`${glyphs.ok} ${text}`),
  in_progress: (text) => `${theme.accent(glyphs.notice)} ${theme.bold(text)}`,
  pending: (text) => `${glyphs.unchecked} ${text}`,
};

/** The steps around the current one. Between runs it takes one row, and once all are done, none. */
export function checklistRows({ todos, status, size }: State, limit: number): string[] {
  const current = todos.find((todo) => todo.status === 'in_progress') ?? todos.find(isOpen);
  if (!current || limit < 1) return [];
  const heading = `checklist ${progressOf(todos)}`;
  if (limit === 1 || status.state === 'idle') {
    return indent([theme.dim(dotted(heading, oneLine(current.text, size.columns)))]);
  }
  const steps = scrolled(todos, todos.indexOf(current), limit - 1).map(({ entry }) =>
    STYLES[entry.status](oneLine(entry.text, size.columns)),
  );
  return indent([theme.dim(heading), ...indent(steps)]);
}
