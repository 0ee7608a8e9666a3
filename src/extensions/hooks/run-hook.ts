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
}

const outputSchema = z.object({
  continue: z.boolean().nullish(),
  stopReason: z.string().nullish(),
  systemMessage: z.string().nullish(),
  decision: z.enum(['approve', 'allow', 'block', 'deny']).nullish(),
  reason: z.string().nullish(),
  hookSpecificOutput: z
    .object({
      permissionDecision: z.enum(['allow', 'ask', 'deny']),
      permissionDecisionReason: z.string(),
      updatedInput: z.record(z.string(), z.unknown()),
      additionalContext: z.string(),
    })
    .partial()
    .nullish(),
});
const DECISIONS = { approve: 'allow', allow: 'allow', block: 'deny', deny: 'deny' } as const;

/** Rejects if it fails, with words that complete "The hook …". */
export async function runHook(
  hook: Hook,
  input: unknown,
  options: Pick<GroupOptions, 'cwd' | 'env'>,
  signal: AbortSignal,
): Promise<HookReply> {
  signal.throwIfAborted();
  const group = spawnGroup('bash', ['-c', hook.command], {
    ...options,
    env: { ...options.env, ...KEEP },
    stdin: 'pipe',
  });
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

function collect(stream: Readable, onOverflow: () => void): () => string {
  let text = '';
  stream.setEncoding('utf8').on('data', (chunk: string) => {
    if (text.length > MAX_OUTPUT) onOverflow();
    else text += chunk;
  });
  return () => text.trim();
}

function replyOf({ event }: Hook, stdout: string): HookReply {
  const takesText = event === 'SessionStart' || event === 'UserPromptSubmit';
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
    updatedInput: specific?.updatedInput,
    context: specific?.additionalContext,
    message: data.systemMessage ?? undefined,
    halt: data.continue === false ? data.stopReason || 'It gave no reason.' : undefined,
  };
}
