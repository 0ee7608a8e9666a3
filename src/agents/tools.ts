import { z } from 'zod';
import { oneLine } from '../protocol/text.ts';
import type { Tool, ToolContext } from '../protocol/tool.ts';
import { defineTool, type Outcome } from '../tools/define-tool.ts';
import type { Child } from './child.ts';
import type { Supervisor } from './supervisor.ts';

export function spawnTool(supervisor: Supervisor): Tool {
  return defineTool({
    name: 'agent_spawn',
    description:
      'Delegate a task to a sub-agent with its own context, and get its final answer. ' +
      'It sees only the task, so say all that it needs to know and what to report.',
    schema: z.object({
      task: z.string().trim().min(1),
      background: z.boolean().optional().describe('Return at once; its answer comes later as a notice'),
    }),
    // The child's own calls are approved one by one.
    effect: 'internal',
    parallel: true,
    async run({ task, background }, context) {
      const child = supervisor.spawn(task, context.workspace);
      return {
        handle: child.handle,
        ...(background ? inBackground(child) : await inForeground(child, context)),
      };
    },
    title: ({ task }, result) => [result?.handle, oneLine(task)].filter(Boolean).join(' · '),
  });
}

function inBackground({ handle }: Child): Outcome {
  return { output: `${handle} is working in the background. Its answer will come as a notice.` };
}

async function inForeground(child: Child, { signal, backgrounded }: ToolContext): Promise<Outcome> {
  const stop = (): void => void child.stop();
  signal.addEventListener('abort', stop);
  const report = await Promise.race([child.report(), backgrounded]);
  // From here on it is background work, which an interrupt spares.
  signal.removeEventListener('abort', stop);
  if (!report) return inBackground(child);
  return {
    status: report.state === 'done' ? 'ok' : 'error',
    output: report.text,
    consumes: [report.noticeId],
  };
}
