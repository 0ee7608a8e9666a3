import { randomUUID } from 'node:crypto';
import { todoSchema } from '../../protocol/checklist.ts';
import type { DriverListener } from '../../protocol/driver.ts';
import { progressOf } from '../../system/work-status.ts';

/** Shows a checklist that the agent reports by itself as a call to baton's own tool for that. */
export function showChecklist(steps: { text: unknown; status: unknown }[], listener: DriverListener): void {
  const todos = steps.flatMap((step) => todoSchema.safeParse(step).data ?? []);
  if (todos.length === 0) return;
  const id = randomUUID();
  const output = todos
    .map(({ text, status }) => `[${status === 'completed' ? 'x' : ' '}] ${text}`)
    .join('\n');
  listener.callStart({ id, name: 'todo_write', args: { todos }, title: progressOf(todos) });
  listener.callEnd({ callId: id, status: 'ok', output });
}
