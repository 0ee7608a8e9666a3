import { type Fields, stringOf } from '../../../system/fields.ts';
import type { ToolUse } from '../tool-use.ts';

const BATON_NAMES = new Map([
  ['Bash', 'bash'],
  ['Read', 'read'],
  ['Write', 'write'],
  ['Edit', 'edit'],
  ['NotebookEdit', 'edit'],
  ['Grep', 'grep'],
  ['Glob', 'glob'],
  ['WebFetch', 'web_fetch'],
  ['WebSearch', 'web_search'],
  ['TodoWrite', 'todo_write'],
  ['AskUserQuestion', 'ask_user'],
  ['EnterPlanMode', 'enter_plan_mode'],
  ['ExitPlanMode', 'present_plan'],
  ['Agent', 'agent'],
  ['Task', 'agent'],
]);

/** A sub-agent's own calls are asked about one by one, so starting it changes nothing. */
const INTERNAL = /^(Agent|Task|Task(Create|Get|List|Update|Output|Stop)|TodoWrite|ToolSearch|ListAgents)$/;

export function claudeToolUse(id: string, tool: string, args: Fields): ToolUse {
  const { old_string: before, new_string: after } = args;
  const replaces = typeof before === 'string' && typeof after === 'string';
  return {
    id,
    name: BATON_NAMES.get(tool) ?? tool,
    args,
    path: stringOf(args.file_path) ?? stringOf(args.notebook_path) ?? stringOf(args.path),
    replacements: replaces ? [{ before, after, everywhere: args.replace_all === true }] : [],
    // With `isolation` a sub-agent gets a git worktree or another machine.
    internal: INTERNAL.test(tool) && args.isolation === undefined,
  };
}
