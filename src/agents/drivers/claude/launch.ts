import type { DriverTerms } from '../../../protocol/driver.ts';

const STREAMING = [
  '--print',
  '--verbose',
  '--input-format=stream-json',
  '--output-format=stream-json',
  '--include-partial-messages',
  '--replay-user-messages',
];
const ASKING = ['--permission-mode=default', '--permission-prompt-tool=stdio'];

/** These wait on Claude's own dialogs. Without them it asks and plans in its reply. */
const DIALOG_TOOLS = ['AskUserQuestion', 'EnterPlanMode', 'ExitPlanMode'];
/** These start turns later, when baton takes the agent to be at rest. */
const WAKING_TOOLS = ['CronCreate', 'ScheduleWakeup', 'Monitor', 'Workflow'];
/** baton judges a command's paths from the workspace. */
const MOVING_TOOLS = ['EnterWorktree', 'ExitWorktree'];
const CHANGING_TOOLS = ['Bash', 'Write', 'Edit', 'NotebookEdit'];

export const CLAUDE_ENV = {
  // The end of a background task starts a turn, as the waking tools do.
  CLAUDE_CODE_DISABLE_BACKGROUND_TASKS: '1',
  // Otherwise a `cd` outlasts its command.
  CLAUDE_BASH_MAINTAIN_PROJECT_WORKING_DIR: '1',
};

export function claudeArgs({ resume, model, readOnly }: DriverTerms): string[] {
  const withheld = [...DIALOG_TOOLS, ...WAKING_TOOLS, ...MOVING_TOOLS, ...(readOnly ? CHANGING_TOOLS : [])];
  return [
    ...STREAMING,
    ...ASKING,
    `--disallowedTools=${withheld.join(',')}`,
    ...(resume ? [`--resume=${resume}`] : []),
    ...(model ? [`--model=${model}`] : []),
  ];
}
