import type { ApprovalMode } from '../../protocol/event.ts';
import type { ProposedCall } from '../../protocol/feature.ts';
import type { ToolCall } from '../../protocol/transcript.ts';

/** Claude Code's names for baton's tools, which hooks are written against. */
const TOOL_NAMES = new Map([
  ['bash', 'Bash'],
  ['read', 'Read'],
  ['write', 'Write'],
  ['edit', 'Edit'],
  ['glob', 'Glob'],
  ['grep', 'Grep'],
  ['web_fetch', 'WebFetch'],
  ['web_search', 'WebSearch'],
  ['todo_write', 'TodoWrite'],
  ['ask_user', 'AskUserQuestion'],
  ['present_plan', 'ExitPlanMode'],
  ['load_skill', 'Skill'],
  ['agent_spawn', 'Agent'],
]);

/** For each tool, its arguments that Claude Code calls something else. */
const ARGUMENT_NAMES = new Map<string, Record<string, string>>([
  ['bash', { background: 'run_in_background' }],
  ['read', { path: 'file_path' }],
  ['write', { path: 'file_path' }],
  ['edit', { path: 'file_path', old_text: 'old_string', new_text: 'new_string' }],
  ['load_skill', { name: 'skill' }],
  ['agent_spawn', { task: 'prompt', agent: 'subagent_type', background: 'run_in_background' }],
]);

export const PERMISSION_MODES: Record<ApprovalMode, string> = {
  plan: 'plan',
  strict: 'default',
  prompt: 'default',
  edits: 'acceptEdits',
  sandbox: 'acceptEdits',
  auto: 'bypassPermissions',
};

/** Every name by which a matcher may mean this tool. */
export function namesOf(tool: string): string[] {
  return [tool, TOOL_NAMES.get(tool) ?? tool, ...(tool === 'agent_spawn' ? ['Task'] : [])];
}

/** A call as Claude Code's transcript has it. */
export function toolUseOf({ id, name, args }: ToolCall): {
  type: 'tool_use';
  id: string;
  name: string;
  input: ToolCall['args'];
} {
  const input = renamed(args, Object.entries(ARGUMENT_NAMES.get(name) ?? {}));
  return { type: 'tool_use', id, name: TOOL_NAMES.get(name) ?? name, input };
}

export function describeCall(call: ProposedCall): Record<string, unknown> {
  const { id, name, input } = toolUseOf(call);
  // Hooks count on an absolute path, however the model wrote it.
  if (ARGUMENT_NAMES.get(call.name)?.path) input.file_path = call.access.paths?.[0];
  return { tool_name: name, tool_input: input, tool_use_id: id };
}

/** A hook's `updatedInput`, as baton's tool takes it. */
export function argumentsOf(tool: string, input: Record<string, unknown>): Record<string, unknown> {
  const pairs = Object.entries(ARGUMENT_NAMES.get(tool) ?? {});
  return renamed(
    input,
    pairs.map(([ours, theirs]) => [theirs, ours]),
  );
}

function renamed(values: Record<string, unknown>, pairs: [string, string][]): Record<string, unknown> {
  const names = new Map(pairs);
  return Object.fromEntries(Object.entries(values).map(([key, value]) => [names.get(key) ?? key, value]));
}
