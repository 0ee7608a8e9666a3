import { z } from 'zod';
import { oneLine } from '../../system/text.ts';
import type { Layer } from '../../config/layers.ts';
import { problemsOf } from '../problems.ts';

const EVENTS = [
  'SessionStart',
  'UserPromptSubmit',
  'PreToolUse',
  'PostToolUse',
  'Stop',
  'Notification',
] as const;
export type HookEvent = (typeof EVENTS)[number];

export interface Hook {
  event: HookEvent;
  /** Tested against a tool's names, or a session's source. Absent if it takes all. */
  matcher?: RegExp;
  command: string;
  timeoutSeconds: number;
}

const SECONDS = 'must be a number of seconds, up to 3600';
const HOOK_LIST = 'must hold hooks, a list of commands';

const eventsSchema = z.record(z.string(), z.unknown(), 'must be an event, then its list indented below it');
const eventSchema = z.enum(EVENTS, `is not one of baton's events: ${EVENTS.join(', ')}`);
const groupsSchema = z.array(z.unknown(), 'must be a list, each entry starting with "- "');
const groupSchema = z.strictObject(
  {
    matcher: z.string('must be text').trim().transform(matcherOf).optional(),
    description: z.unknown().optional(),
    hooks: z.array(z.unknown(), 'must be a list of commands'),
  },
  `${HOOK_LIST}, and besides that only a matcher`,
);
const handlerSchema = z.object(
  {
    type: z.literal('command', 'must be command, the only type that baton runs').optional(),
    command: z.string('must be a shell command, as text'),
    timeout: z.coerce.number(SECONDS).positive(SECONDS).max(3600, SECONDS).default(60),
    // Ignoring it would let a narrow "allow" cover every call.
    if: z.never('is not supported: test the input in the command').optional(),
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
  for (const { source, config } of layers) {
    const check = <Value>(schema: z.ZodType<Value>, value: unknown, place: string): Value | undefined => {
      const { data, error } = schema.safeParse(value);
      if (error) warnings.push(oneLine(`Skipped ${place} in ${source}: ${problemsOf(error)}.`, 1000));
      return data;
    };
    for (const [name, groups] of Object.entries(check(eventsSchema, config.hooks ?? {}, 'hooks') ?? {})) {
      const event = check(eventSchema, name, `hooks.${name}`);
      if (!event) continue;
      for (const [index, entry] of (check(groupsSchema, groups, `hooks.${event}`) ?? []).entries()) {
        const place = `entry ${index + 1} of hooks.${event}`;
        const group = check(groupSchema, entry, place);
        for (const handler of group?.hooks ?? []) {
          const { command, timeout } = check(handlerSchema, handler, `a hook in ${place}`) ?? {};
          if (command && timeout)
            hooks.push({ event, matcher: group?.matcher, command, timeoutSeconds: timeout });
        }
      }
    }
  }
  return { hooks, warnings };
}
