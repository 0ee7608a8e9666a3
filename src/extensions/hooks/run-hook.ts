import type { Readable } from 'node:stream';
import { z } from 'zod';
import type { Hook } from './load.ts';
import { messageOf, UserError } from '../../system/errors.ts';
import { parseJson } from '../../system/fields.ts';
import { oneLine } from '../../system/text.ts';
import { type GroupOptions, spawnGroup } from '../../system/process/group.ts';
import { KEEP } from '../../system/process/marks.ts';

/** Room for an `updatedInput` that holds a whole file. */
const MAX_OUTPUT = 16 * 1024 * 1024;
const BLOCKING_EXIT = 2;

/** What a hook said, whichever of the contract's ways it said it in. */
export interface HookReply {
  decision?: 'allow' | 'ask' | 'deny';
  reason?: string;
  updatedInput?: Record<string, unknown>;
  /** For the model. */
  context?: string;
  /** For the user. */
  message?: string;
  /** Why the whole run must end. */
  halt?: string;
  /** The fields that it printed to no effect. */
  ignored?: string[];
}

const specificSchema = z.looseObject({
  hookEventName: z.unknown().optional(),
  permissionDecision: z.enum(['allow', 'ask', 'deny']).nullish(),
  permissionDecisionReason: z.string().nullish(),
  updatedInput: z.record(z.string(), z.unknown()).nullish(),
  additionalContext: z.string().nullish(),
});
const outputSchema = z.looseObject({
  // Always so: baton shows no hook's output.
  suppressOutput: z.unknown().optional(),
  continue: z.boolean().nullish(),
  stopReason: z.string().nullish(),
  systemMessage: z.string().nullish(),
  decision: z.enum(['approve', 'allow', 'block', 'deny']).nullish(),
  reason: z.string().nullish(),
  hookSpecificOutput: specificSchema.nullish(),
});
const DECISIONS = { approve: 'allow', allow: 'allow', block: 'deny', deny: 'deny' } as const;

/** Rejects if it fails, with words that complete "The hook …". */
export async function runHook(
  hook: Hook,
  input: unknown,
  { cwd, env, variables }: Pick<GroupOptions, 'cwd' | 'env'> & { variables: Record<string, string> },
  signal: AbortSignal,
): Promise<HookReply> {
  signal.throwIfAborted();
  const [program, args] = commandLine(hook, variables);
  const group = spawnGroup(program, args, { cwd, env: { ...env, ...variables, ...KEEP }, stdin: 'pipe' });
  let cutShort: string | undefined;
  const stop = (why: string) => (): void => {
    cutShort ??= why;
    void group.stop();
  };
  const tooMuch = stop(`printed more than ${MAX_OUTPUT / 1024 / 1024} MB`);
  const [stdout, stderr] = [collect(group.stdout, tooMuch), collect(group.stderr, tooMuch)];
  const timer = setTimeout(stop(`timed out after ${hook.timeoutSeconds}s`), hook.timeoutSeconds * 1000);
  const interrupt = stop('was interrupted');
  signal.addEventListener('abort', interrupt);
  group.stdin.end(`${JSON.stringify(input)}\n`);
  const { code, error, signal: killedBy } = await group.exited;
  clearTimeout(timer);
  signal.removeEventListener('abort', interrupt);

  if (cutShort) throw new UserError(cutShort);
  if (error) throw new UserError(`could not start: ${messageOf(error)}`);
  if (code === BLOCKING_EXIT) return { decision: 'deny', reason: stderr() || undefined };
  if (code === 0) return replyOf(hook, stdout());
  const ending = killedBy ? `was killed by ${killedBy}` : `exited with ${code}`;
  throw new UserError(stderr() ? `${ending}: ${oneLine(stderr(), 300)}` : ending);
}

/** Claude Code fills in `${CLAUDE_PLUGIN_ROOT}` and its like, even in single quotes and where there is no shell. */
function commandLine({ command, args }: Hook, variables: Record<string, string>): [string, string[]] {
  const fill = (text: string): string =>
    text.replace(/\$\{([A-Z_]+)\}/g, (written, name: string) => {
      const value = variables[name];
      // A path that a shell could take for code is left for it to expand.
      return value !== undefined && (args || /^[\w@+./-]+$/.test(value)) ? value : written;
    });
  return args ? [fill(command), args.map(fill)] : ['bash', ['-c', fill(command)]];
}

function collect(stream: Readable, onOverflow: () => void): () => string {
  let text = '';
  stream.setEncoding('utf8').on('data', (chunk: string) => {
    if (text.length > MAX_OUTPUT) onOverflow();
    else text += chunk;
  });
  return () => text.trim();
}

function unknownFields(value: object, { shape }: z.ZodObject): string[] {
  return Object.keys(value).flatMap((field) => (Object.hasOwn(shape, field) ? [] : oneLine(field, 40)));
}

function replyOf({ event }: Hook, stdout: string): HookReply {
  const takesText = ['SessionStart', 'UserPromptSubmit', 'PreCompact'].includes(event);
  const json = stdout.startsWith('{') ? parseJson(stdout) : undefined;
  if (json === undefined) {
    if (!takesText && stdout.startsWith('{')) throw new UserError('printed JSON that cannot be parsed');
    return takesText ? { context: stdout } : {};
  }
  const { data, error } = outputSchema.safeParse(json);
  if (!data) throw new UserError(`printed an invalid ${error.issues[0]?.path.join('.')}`);
  const specific = data.hookSpecificOutput;
  return {
    decision: specific?.permissionDecision ?? (data.decision ? DECISIONS[data.decision] : undefined),
    reason: specific?.permissionDecisionReason ?? data.reason ?? undefined,
    updatedInput: specific?.updatedInput ?? undefined,
    context: specific?.additionalContext ?? undefined,
    ignored: [
      ...unknownFields(data, outputSchema),
      ...unknownFields(specific ?? {}, specificSchema),
      ...(specific?.updatedInput && event !== 'PreToolUse' ? ['updatedInput'] : []),
      ...(specific?.additionalContext && ['Notification', 'SessionEnd'].includes(event)
        ? ['additionalContext']
        : []),
    ],
    message: data.systemMessage ?? undefined,
    halt: data.continue === false ? data.stopReason || 'It gave no reason.' : undefined,
  };
}
