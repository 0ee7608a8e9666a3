import { z } from 'zod';
import { plural } from '../../../system/text.ts';
import type { Tool } from '../../../protocol/tool.ts';
import { defineTool, MAX_OUTPUT } from '../../../tools/define-tool.ts';
import { titled } from '../../../tools/title.ts';
import { kebabCase } from '../spec/names.ts';
import type { TaskBoard } from './board.ts';
import { type Task, TASK_LIMITS, taskSchema } from './task.ts';

/** The caller's team and its name there. Throws a `UserError` if `teamRunId` names any other team. */
type BoardAccess = (teamRunId: string | undefined) => { board: TaskBoard; caller: string };

const blankless = <Schema extends z.ZodType>(schema: Schema): z.ZodType<z.output<Schema> | undefined> =>
  z.preprocess((value) => (value === '' ? undefined : value), schema.optional()).optional();
const upTo = (limit: number): z.ZodString =>
  z.string().trim().max(limit, `is over the limit of ${limit} characters`);

const teamRunId = blankless(z.string());
const taskId = z.preprocess((id) => (typeof id === 'number' ? String(id) : id), z.string());
const status = blankless(taskSchema.shape.status);
const owner = blankless(z.string().trim());
const blockedBy = blankless(z.array(taskId).max(TASK_LIMITS.blockers));

export function taskTools(access: BoardAccess): Tool[] {
  const create = defineTool({
    name: 'team_task_create',
    description: "Add a task to the team's board. An owner is woken once the task is unblocked.",
    schema: z.object({
      teamRunId,
      subject: upTo(TASK_LIMITS.subject).min(1, 'must say what the task is'),
      description: upTo(TASK_LIMITS.description).optional(),
      blockedBy,
      owner,
    }),
    effect: 'internal',
    async run(args) {
      const { board, caller } = access(args.teamRunId);
      const task = board.create(caller, args);
      return { output: JSON.stringify({ taskId: task.id, task: brief(task) }), task };
    },
    title: ({ subject }, result) => (result ? titleOf(result.task) : subject),
  });

  const list = defineTool({
    name: 'team_task_list',
    description: "List the team's tasks.",
    schema: z.object({ teamRunId, status, owner }),
    effect: 'internal',
    async run(args) {
      const tasks = access(args.teamRunId)
        .board.list()
        .filter((task) => (args.status ? task.status === args.status : task.status !== 'deleted'))
        .filter(
          (task) =>
            !args.owner || task.owner === args.owner.toLowerCase() || task.owner === kebabCase(args.owner),
        );
      return { output: listing(tasks), count: tasks.length };
    },
    title: (args, result) =>
      titled(
        [args.status, args.owner].filter(Boolean).join(', ') || 'all',
        result && plural(result.count, 'task'),
      ),
  });

  const get = defineTool({
    name: 'team_task_get',
    description: 'Read one task in full.',
    schema: z.object({ teamRunId, taskId }),
    effect: 'internal',
    async run(args) {
      const task = access(args.teamRunId).board.get(args.taskId);
      return { output: JSON.stringify({ task }), task };
    },
    title: (args, result) => (result ? titleOf(result.task) : args.taskId.replace(/^#?/, '#')),
  });

  const update = defineTool({
    name: 'team_task_update',
    description:
      'Claim a task (claimed or in_progress), end it (completed or failed), give it back (pending) or delete it. ' +
      'The lead assigns it with owner. blockedBy adds blockers.',
    schema: z.object({
      teamRunId,
      taskId,
      status,
      owner,
      blockedBy,
      note: upTo(TASK_LIMITS.description / 2)
        .optional()
        .describe('The outcome, or why it failed'),
    }),
    effect: 'internal',
    async run(args) {
      const { board, caller } = access(args.teamRunId);
      const { task, unblocked } = board.update(caller, args.taskId, args);
      const starts = task.status === 'claimed' || task.status === 'in_progress';
      const output = JSON.stringify({
        task: starts && task.owner === caller ? task : brief(task),
        unblocked: unblocked.length > 0 ? unblocked.map(brief) : undefined,
      });
      return { output, task };
    },
    title: (args, result) =>
      result ? titleOf(result.task) : titled(args.taskId.replace(/^#?/, '#'), args.status),
  });

  return [create, list, get, update];
}

/** Without the long texts, which `team_task_get` gives. */
function brief({ description: _description, note: _note, ...task }: Task): Partial<Task> {
  return task;
}

/** Leaves out whole tasks past the bound on output, so that the rest is still JSON. */
function listing(all: Task[]): string {
  let room = MAX_OUTPUT - 200;
  const tasks = all.map(brief).filter((task) => (room -= JSON.stringify(task).length + 1) > 0);
  const left = all.length - tasks.length;
  return JSON.stringify({
    tasks,
    more: left > 0 ? `${left} left out. Filter by status or owner.` : undefined,
  });
}

/** `#2 Write the tests · waits for #1 · api` */
function titleOf(task: Task): string {
  const waits = task.status === 'pending' && task.blockedBy.length > 0;
  const state = waits ? `waits for #${task.blockedBy.join(', #')}` : task.status.replace('_', ' ');
  return titled(`#${task.id} ${task.subject}`, [state, task.owner].filter(Boolean).join(' · '));
}
