import { z } from 'zod';
import type { WorkView } from '../protocol/event.ts';
import { clip, oneLine, plural } from '../system/text.ts';
import type { Tool, ToolContext } from '../protocol/tool.ts';
import { defineTool, type Outcome } from '../tools/define-tool.ts';
import type { Child } from './child.ts';
import { describeUnconfirmed } from './child-view.ts';
import type { ChildReport } from './record.ts';
import type { Supervisor } from './supervisor.ts';

const RECENT_STEPS = 20;
const byHandle = z.object({ handle: z.string() });

/** The tools for agents that have been started. */
export function handleTools(supervisor: Supervisor): Tool[] {
  const onChild = (
    name: string,
    description: string,
    run: (child: Child, context: ToolContext) => Promise<Outcome>,
  ): Tool =>
    defineTool({
      name,
      description,
      schema: byHandle,
      effect: 'internal',
      parallel: true,
      run: ({ handle }, context) => run(supervisor.named(handle), context),
      title: ({ handle }) => handle,
    });

  function progressOf(child: Child): Outcome {
    if (child.report) return reported(child, child.report);
    if (!child.active)
      return {
        output: withUnconfirmed(
          `${child.handle} was cut off by a restart. agent_message continues it.`,
          child,
        ),
      };
    return { output: [stillWorking(child, supervisor).output, ...recentSteps(child.view)].join('\n') };
  }

  return [
    defineTool({
      name: 'agent_list',
      description: 'List your sub-agents.',
      schema: z.object({}),
      effect: 'internal',
      async run() {
        const lines = supervisor.children.map((child) => supervisor.describe(child));
        return { output: lines.join('\n') || 'You have no sub-agents.', count: lines.length };
      },
      title: (_, result) => (result ? plural(result.count, 'agent') : 'agents'),
    }),
    defineTool({
      name: 'agent_message',
      description: 'Steer a working sub-agent, or continue one that has ended, with its history.',
      schema: byHandle.extend({ text: z.string().trim().min(1) }),
      effect: 'internal',
      async run({ handle, text }) {
        const child = supervisor.named(handle);
        child.send(text);
        return {
          output: withUnconfirmed(`Sent to ${child.handle}. Its answer will come as a notice.`, child),
        };
      },
      title: ({ handle, text }) => `${handle} · ${oneLine(text)}`,
    }),
    onChild('agent_output', "A sub-agent's answer, or its latest steps. Do not poll.", async (child) =>
      progressOf(child),
    ),
    onChild('agent_wait', "Wait for a sub-agent's answer.", async (child, { signal, backgrounded }) => {
      const interrupted = new Promise((resolve) => signal.addEventListener('abort', resolve));
      const report = await Promise.race([
        child.ended(),
        backgrounded,
        supervisor.followUp.arrived,
        interrupted.then(() => {}),
      ]);
      return report ? reported(child, report) : progressOf(child);
    }),
    onChild('agent_stop', 'Stop a sub-agent and its commands.', async (child) => {
      await child.stop();
      return { ...progressOf(child), status: 'ok' };
    }),
  ];
}

/** Shows a report in place of its notice. */
export function reported({ handle }: Child, { state, text, noticeId }: ChildReport): Outcome {
  return {
    status: state === 'done' ? 'ok' : 'error',
    output: `${text}\n\n[${handle} ${state}]`,
    consumes: [noticeId],
  };
}

export function stillWorking(child: Child, supervisor: Supervisor): Outcome {
  return {
    output: `${supervisor.describe(child)}\nIt is in the background. Its answer will come as a notice.`,
    metadata: { stillWorking: true },
  };
}

function withUnconfirmed(text: string, child: Child): string {
  return [text, ...child.unconfirmed.map(describeUnconfirmed)].join('\n');
}

function recentSteps({ items }: WorkView): string[] {
  const steps = items.flatMap((item) => {
    if (item.type === 'tool') return `${item.name} ${item.title} (${item.status})`;
    return item.type === 'assistant' && item.text ? clip(item.text, 500) : [];
  });
  return steps.slice(-RECENT_STEPS);
}
