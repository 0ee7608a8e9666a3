import { z } from 'zod';
import { oneLine } from '../../system/text.ts';
import type { Layer } from '../../config/layers.ts';
import { ruleSchema } from '../../protocol/rules.ts';
import { problemsOf } from '../problems.ts';

const EVENTS = [
  'SessionStart',
  'UserPromptSubmit',
  'PreToolUse',
  'PostToolUse',
  'Stop',
  'SubagentStop',
  'PreCompact',
  'Notification',
  'SessionEnd',
] as const;
export type HookEvent = (typeof EVENTS)[number];

export interface Hook extends Pick<Layer, 'plugin' | 'runBy'> {
  /** The same for hooks that run the same thing. */
  id: string;
  event: HookEvent;
  /** Tested against a tool's names, or a session's source. Absent if it takes all. */
  matcher?: RegExp;
  command: string;
  /** With these, `command` is a program, and no shell is involved. */
  args?: string[];
  /** Its `if`: a permission rule that names the calls that it is for. */
  condition?: string;
  /** Set for a call of which the condition names only a part. */
  cannotAllow?: boolean;
  async: boolean;
  timeoutSeconds: number;
}

const SECONDS = 'must be a number of seconds, up to 3600';
const HOOK_LIST = 'must hold hooks, a list of commands';

const eventsSchema = z.record(z.string(), z.unknown(), 'must be an event, then its list indented below it');
const eventSchema = z.enum(EVENTS, `is not one of baton's events: ${EVENTS.join(', ')}`);
const groupsSchema = z.array(z.unknown(), 'must be a list, each entry starting with "- "');
// Strict, since a misspelt matcher would leave a narrow "allow" to cover every call.
const groupSchema = z.strictObject(
  {
    matcher: z.string('must be text').trim().transform(matcherOf).optional(),
    description: z.unknown().optional(),
    hooks: z.array(z.unknown(), 'must be a list of commands'),
  },
  `${HOOK_LIST}, and besides that only a matcher`,
);
const handlerSchema = z.looseObject(
  {
    type: z.literal('command', 'must be command, the only type that baton runs').optional(),
    command: z.string('must be a shell command, as text').regex(/\S/, 'must not be empty'),
    args: z
      .array(z.union([z.string(), z.number().transform(String)], 'must be text'), 'must be a list')
      .optional(),
    shell: z.literal('bash', 'must be bash, the only shell that baton runs hooks in').optional(),
    timeout: z.coerce.number(SECONDS).positive(SECONDS).max(3600, SECONDS).optional(),
    async: z.boolean('must be true or false').optional(),
    if: ruleSchema.optional(),
    description: z.unknown().optional(),
  },
  'must hold a command',
);

/** Plain names match whole, in any letter case, and anything else is a regular expression. */
function matcherOf(pattern: string, context: z.RefinementCtx): RegExp | undefined {
  if (pattern === '' || pattern === '*') return undefined;
  if (/^[\w|, -]+$/.test(pattern)) return new RegExp(`^(${pattern.replace(/[|, ]+/g, '|')})$`, 'i');
  try {
    return new RegExp(pattern);
  } catch {
    context.addIssue('must be tool names such as Edit|Write, or a regular expression');
    return z.NEVER;
  }
}

/** The hooks of all sources together. A broken one costs a warning, and leaves the others in force. */
export function hooksOf(layers: Layer[]): { hooks: Hook[]; warnings: string[] } {
  const hooks: Hook[] = [];
  const warnings: string[] = [];
  for (const { source, config, plugin, runBy } of layers) {
    const warn = (what: string, why: string): void =>
      void warnings.push(oneLine(`${what} in ${source}: ${why}.`, 1000));
    const check = <Value>(schema: z.ZodType<Value>, value: unknown, place: string): Value | undefined => {
      const { data, error } = schema.safeParse(value);
      if (error) warn(`Skipped ${place}`, problemsOf(error));
      return data;
    };
    for (const [name, groups] of Object.entries(check(eventsSchema, config.hooks ?? {}, 'hooks') ?? {})) {
      const event = check(eventSchema, name, `hooks.${name}`);
      if (!event) continue;
      for (const [index, entry] of (check(groupsSchema, groups, `hooks.${event}`) ?? []).entries()) {
        const place = `entry ${index + 1} of hooks.${event}`;
        const group = check(groupSchema, entry, place);
        if (!group) continue;
        for (const written of group.hooks) {
          const handler = check(handlerSchema, written, `a hook in ${place}`);
          if (!handler) continue;
          if (handler.if && !event.endsWith('ToolUse')) {
            warn(`Skipped a hook in ${place}`, 'if is only for PreToolUse and PostToolUse');
            continue;
          }
          const unknown = Object.keys(handler).filter((field) => !Object.hasOwn(handlerSchema.shape, field));
          if (unknown.length > 0)
            warn(`Ignored ${unknown.join(', ')} in ${place}`, 'the hook runs without it');
          const { command, args, timeout } = handler;
          hooks.push({
            id: JSON.stringify([command, args, plugin?.root]),
            event,
            matcher: group.matcher,
            command,
            args,
            condition: handler.if,
            // Nothing comes after SessionEnd, so it is always waited for, though not for long.
            async: Boolean(handler.async || handler.asyncRewake) && event !== 'SessionEnd',
            timeoutSeconds: timeout ?? (event === 'SessionEnd' ? 5 : 60),
            plugin,
            runBy,
          });
        }
      }
    }
  }
  return { hooks, warnings };
}
