import { randomUUID } from 'node:crypto';
import { realpathSync } from 'node:fs';
import { z } from 'zod';
import type { SessionHost, SlashCommand } from '../protocol/feature.ts';
import { UserError } from '../system/errors.ts';
import { oneLine } from '../system/text.ts';
import type { Access, Tool, ToolContext } from '../protocol/tool.ts';
import { isWithin } from '../system/within.ts';
import { defineTool, type Outcome } from '../tools/define-tool.ts';
import { locate } from '../system/locate.ts';
import type { Catalogue } from './catalogue.ts';
import type { Child } from './child.ts';
import { reported, stillWorking } from './handle-tools.ts';
import type { Supervisor } from './supervisor.ts';

export function spawnTool(supervisor: Supervisor, catalogue: Catalogue, home: string): Tool {
  /** Calls of one step run together, but their children are numbered in the order of the calls. */
  let earlier: Promise<unknown> = Promise.resolve();
  return defineTool({
    name: 'agent_spawn',
    description:
      'Delegate a task to a sub-agent with its own context, and get its final answer. ' +
      'It sees only the task, so say all that it needs to know and what to report.',
    schema: z.object({
      task: z.string().trim().min(1),
      agent: z.string().optional().describe('Its type'),
      background: z.boolean().optional().describe('Return at once; its answer comes later as a notice'),
      workspace: z.string().optional().describe('Its folder, if not yours'),
      worktree: z
        .union([z.boolean(), z.string()])
        .optional()
        .describe('Work on its own git branch: true, or a name'),
      model: z.string().optional().describe('Only if the user names one'),
    }),
    // The child's own calls are approved one by one.
    effect: 'internal',
    parallel: true,
    access(args, workspace) {
      const vendor = catalogue.vendorOf(args.agent);
      const folder = locate(args.workspace || '.', workspace, home).absolute;
      // Another vendor gets the code and spends the user's money. Rules name it as they would a host.
      // A worktree adds a branch to the repository, and runs its setup.
      return {
        ...(args.worktree && { effect: 'execute' }),
        ...(vendor && { effect: 'execute', host: vendor }),
        ...accessTo(folder, workspace),
      };
    },
    async run({ task, background, worktree, ...request }, context) {
      const settingUp = earlier.then(async () => {
        const setup = await catalogue.setUp(request);
        return worktree ? supervisor.inWorktree(setup, worktree) : setup;
      });
      earlier = settingUp.catch(() => {});
      const setup = await settingUp;
      context.signal.throwIfAborted();
      const child = supervisor.spawn(task, setup);
      const outcome = background
        ? stillWorking(child, supervisor)
        : await inForeground(child, supervisor, context);
      return { ...outcome, handle: child.handle };
    },
    title: ({ task, agent, workspace, worktree }, result) =>
      [result?.handle ?? agent, workspace && `in ${workspace}`, worktree && 'in a worktree', oneLine(task)]
        .filter(Boolean)
        .join(' · '),
  });
}

/** Typing it is consent, so it does not ask. The agent's answer reaches the model as any other does. */
export function spawnCommand(
  host: SessionHost,
  supervisor: Supervisor,
  catalogue: () => Promise<Catalogue>,
): SlashCommand {
  return {
    name: 'spawn',
    summary: 'Start a sub-agent, such as codex or explore',
    argument: '<agent> <task>',
    async run(argument) {
      const types = await catalogue();
      const [, agent, task] = /^(\S+)\s+(.+)$/s.exec(argument) ?? [];
      if (!task)
        throw new UserError(`Type /spawn <agent> <task>. The agents are: ${types.names.join(', ')}.`);
      const { handle } = supervisor.spawn(task, await types.setUp({ agent }));
      const title = `Started ${handle} · ${oneLine(task, 60)}`;
      const text = `The user started the sub-agent ${handle}. Its answer will come as a notice. Its task:\n${task}`;
      host.post({ id: randomUUID(), kind: 'notice', title, text }, { quiet: true });
    },
  };
}

/** A child is free to do in its workspace what its parent is in its own, so one outside that takes consent. */
function accessTo(folder: string, workspace: string): Partial<Access> {
  try {
    if (isWithin(realpathSync(workspace), realpathSync(folder))) return {};
  } catch {
    // Where it leads is unknown, and an earlier call of this step may yet create it.
  }
  return { effect: 'execute', paths: [folder] };
}

async function inForeground(child: Child, supervisor: Supervisor, context: ToolContext): Promise<Outcome> {
  const stop = (): void => void child.stop();
  context.signal.addEventListener('abort', stop);
  const report = await Promise.race([child.ended(), context.backgrounded, supervisor.followUp.arrived]);
  // From here on it is background work, which an interrupt spares.
  context.signal.removeEventListener('abort', stop);
  return report ? reported(child, report) : stillWorking(child, supervisor);
}
