import { z } from 'zod';
import { isOpen, progressOf } from '../system/work-status.ts';
import { type Todo, todoSchema } from '../protocol/checklist.ts';
import type { Feature, SessionHost } from '../protocol/feature.ts';
import { oneLine } from '../system/text.ts';
import { defineTool } from './define-tool.ts';

const todosSchema = z.array(todoSchema).max(100);
/** Claude Code and OpenCode call a step's text its `content`. */
const vendorListSchema = z
  .array(z.looseObject({}).transform((step) => ({ text: step.content, ...step })))
  .pipe(todosSchema);

/** The model's plan. It is stored apart from the conversation, so it outlasts a restart and a compaction. */
export function checklistFeature(host: SessionHost): Feature {
  const stored = host.slot('checklist', todosSchema);
  /** Whether the user has said something since the list was last written. */
  let isStale = false;

  function write(todos: Todo[]): void {
    isStale = false;
    stored.set(todos);
    host.emit({ type: 'checklist', todos });
  }

  const tool = defineTool({
    name: 'todo_write',
    description:
      'Replace the checklist that the user sees. Use it for work of three or more steps: keep one in_progress, and update it as each ends.',
    schema: z.object({ todos: todosSchema }),
    effect: 'internal',
    async run({ todos }) {
      write(todos);
      return { output: `Checklist: ${summarise(todos)}` };
    },
    title: ({ todos }) => summarise(todos),
  });

  return {
    tools: () => [tool],
    // Another vendor's agent has a list of its own, and needs this only to finish one that it inherits.
    bridgedTools: () => (stored.get()?.some(isOpen) ? [tool] : []),
    open() {
      const todos = stored.get();
      if (todos) host.emit({ type: 'checklist', todos });
    },
    observe(event) {
      if (event.type === 'item' && event.item.type === 'user') isStale = true;
      // Another vendor's list is kept too, for whoever goes on after it.
      if (event.type === 'tool-start' && event.call.name === tool.name && host.info.agent !== 'baton') {
        const todos = vendorListSchema.safeParse(event.call.args.todos).data;
        if (todos) write(todos);
      }
      // A list that the model left alone through a whole request has been abandoned.
      if (event.type === 'run-end' && event.outcome === 'done' && isStale && stored.get()?.some(isOpen))
        write([]);
    },
    recap() {
      const todos = stored.get() ?? [];
      const lines = todos.map(({ text, status }) => `- [${status}] ${oneLine(text, 500)}`);
      return todos.some(isOpen) ? ['## Checklist (todo_write)', ...lines].join('\n') : undefined;
    },
  };
}

function summarise(todos: Todo[]): string {
  if (todos.length === 0) return 'cleared';
  const current = todos.find(({ status }) => status === 'in_progress');
  return current ? `${progressOf(todos)} · ${current.text}` : progressOf(todos);
}
