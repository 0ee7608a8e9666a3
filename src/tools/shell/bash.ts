import { once } from 'node:events';
import { setTimeout as delay } from 'node:timers/promises';
import { z } from 'zod';
import type { Tool, ToolContext } from '../../protocol/tool.ts';
import { defineTool, type Outcome } from '../define-tool.ts';
import type { Exit } from '../../system/process/group.ts';
import { titled } from '../title.ts';
import { describeExit, type ShellCommand } from './command.ts';
import type { Jobs } from './jobs.ts';
import type { Shell } from './shell.ts';

const DEFAULT_TIMEOUT = 120;
const MAX_TIMEOUT = 3600;
/** Linux takes 128 KiB in one argument. */
const MAX_COMMAND_BYTES = 120_000;
const LIVE_TAIL = 2000;
const AWAIT_NOTICE = 'You will be told when it ends, so do not poll: carry on, or end your turn to wait.';

const schema = z.object({
  command: z
    .string()
    .refine((command) => command.trim() !== '', 'must not be empty')
    .refine((command) => !command.includes('\0'), 'must not contain a NUL character')
    .refine(
      (command) => Buffer.byteLength(command) <= MAX_COMMAND_BYTES,
      `is over ${MAX_COMMAND_BYTES} bytes; write it to a file and run that`,
    ),
  timeout: z
    .number()
    .positive()
    .max(MAX_TIMEOUT, `is in seconds, and at most ${MAX_TIMEOUT}`)
    .optional()
    .describe(`Seconds, default ${DEFAULT_TIMEOUT}`),
  background: z.boolean().optional().describe('Run as a job with no timeout; you are told when it ends'),
  service: z.boolean().optional().describe('A job that never ends, such as a dev server'),
  outside_sandbox: z.string().optional().describe('Only after a sandbox blocked it: why it must run outside'),
});

interface CommandResult extends Outcome {
  summary?: string;
}

export function bashTool(shell: Shell, jobs: Jobs): Tool {
  return defineTool({
    name: 'bash',
    description:
      'Run a command in a fresh bash in the workspace, with no stdin; cd and variables do not carry over. Returns stdout and stderr, cut in the middle if long. For files, prefer read, edit, glob and grep.',
    schema,
    effect: 'execute',
    access: ({ command, outside_sandbox: reason }) => ({
      command,
      confinable: true,
      leavesSandbox: reason?.trim() || undefined,
    }),
    async run(
      { command: script, timeout = DEFAULT_TIMEOUT, background, service },
      context,
    ): Promise<CommandResult> {
      context.signal.throwIfAborted();
      if (background || service) jobs.refuseIfFull();
      const sandbox = await context.confine?.();
      if (context.signal.aborted) await sandbox?.release(() => false);
      context.signal.throwIfAborted();
      const command = shell.start(script, context.workspace, context.env, sandbox);
      try {
        const run =
          background || service
            ? startJob(command, service ? 'service' : 'job', jobs)
            : await runInForeground(command, timeout, context, jobs);
        const undone = await sandbox?.release(command.group.alive);
        const output = run.output + command.hint(run.status === 'error');
        return undone ? { ...run, status: 'error', output: `${output}\n[${undone}]` } : { ...run, output };
      } catch (error) {
        // A job that could not be recorded would run on where nobody can see or stop it.
        await command.group.stop();
        await sandbox?.release(command.group.alive);
        throw error;
      }
    },
    title: ({ command }, result) => titled(command, result?.summary),
  });
}

function startJob(command: ShellCommand, kind: 'job' | 'service', jobs: Jobs): CommandResult {
  const id = jobs.adopt(command, kind);
  const advice = kind === 'job' ? AWAIT_NOTICE : 'See its log with job_output, and stop it with job_kill.';
  return { output: `Started ${id}. ${advice}`, metadata: { jobId: id }, summary: `started ${id}` };
}

async function runInForeground(
  command: ShellCommand,
  timeout: number,
  context: ToolContext,
  jobs: Jobs,
): Promise<CommandResult> {
  command.onOutput = () => context.progress(command.tail(LIVE_TAIL));
  const ending = await firstEnding(command, timeout, context);
  command.onOutput = undefined;
  const withOutput = (note: string): string => `${command.read()}\n[${note}]`.replace(/^\n/, '');

  if (ending === 'backgrounded') {
    const id = jobs.adopt(command, 'job', command.offset);
    const output = withOutput(`The user moved this to the background as ${id}. ${AWAIT_NOTICE}`);
    return { output, metadata: { jobId: id }, summary: `continues as ${id}` };
  }
  if (ending === 'interrupted') {
    await command.group.stop();
    return { status: 'error', output: withOutput('Interrupted by the user.') };
  }
  if (ending === 'timeout') {
    await command.group.stop();
    const output = withOutput(`Stopped after ${timeout}s. Set a longer timeout, or background.`);
    return { status: 'error', output, summary: `timed out after ${timeout}s` };
  }
  const metadata = { exitCode: ending.code };
  if (ending.code === 0) return { output: command.read() || '(no output)', metadata };
  const summary = describeExit(ending);
  return { status: 'error', output: withOutput(summary), metadata, summary };
}

async function firstEnding(
  command: ShellCommand,
  timeout: number,
  { signal, backgrounded }: ToolContext,
): Promise<Exit | 'backgrounded' | 'interrupted' | 'timeout'> {
  const waiting = new AbortController();
  try {
    return await Promise.race([
      command.ended,
      backgrounded.then(() => 'backgrounded' as const),
      once(signal, 'abort', { signal: waiting.signal }).then(() => 'interrupted' as const),
      delay(timeout * 1000, 'timeout' as const, { signal: waiting.signal }),
    ]);
  } finally {
    waiting.abort();
  }
}
