import { z } from 'zod';
import { agentNamed, RESERVED_AGENTS } from '../registry/agents.ts';
import { providerNameSchema, reasoningEffortSchema } from '../protocol/endpoint.ts';
import { UsageError } from '../system/errors.ts';
import { approvalModeSchema } from '../protocol/event.ts';
import { ruleSchema } from '../protocol/rules.ts';
import { oneLine } from '../system/text.ts';

// Each message completes a sentence that starts with the setting's name. None quotes the value, which may be a key.
const text = z.string('must be text').trim();

function oneOf<const Name extends string>(names: readonly Name[]): z.ZodType<Name> {
  const message = `must be one of: ${names.join(', ')}`;
  return z.string(message).trim().toLowerCase().pipe(z.enum(names, message));
}

const COUNT = 'must be a whole number of tokens, such as 32768';
const tokenCount = z
  .string(COUNT)
  .trim()
  .regex(/^[1-9](\d{0,8}|\d{0,2}([,_]\d{3}){1,2})$/, COUNT)
  .transform((digits) => Number(digits.replace(/\D/g, '')));

function countFrom(least: number, most: number): z.ZodType<number> {
  const message = `must be a whole number from ${least} to ${most}`;
  const count = z.number().min(least, message).max(most, message);
  return z
    .string(message)
    .trim()
    .regex(/^\d{1,9}$/, message)
    .transform(Number)
    .pipe(count);
}

function numberUpTo(most: number): z.ZodType<number> {
  const message = `must be a number from 0 to ${most}, such as 0.7`;
  return z
    .string(message)
    .trim()
    .regex(/^\d*\.?\d+$/, message)
    .transform(Number)
    .pipe(z.number().max(most, message));
}

const baseUrl = text
  .refine((url) => /^https?:\/\//i.test(url) && URL.canParse(url), {
    error: 'must be an http or https URL, such as http://localhost:11434/v1',
  })
  // People paste the whole route from a server's log.
  .transform((url) => url.replace(/#.*/, '').replace(/(\/chat\/completions)?\/*(?=\?|$)/, ''));

const ruleList = z.array(ruleSchema, 'must be a list of rules');

const apiKey = text.regex(/^[ -~]+$/, 'holds a line break or a character that no key has; copy it again');

/** The HTTP client works these out for each request. */
const FRAMING_HEADER = /^(content-length|transfer-encoding|connection|keep-alive|upgrade|expect)$/;

const headers = z.record(
  z
    .string()
    .toLowerCase()
    .regex(/^[\w!#$%&'*+.^`|~-]+$/)
    .refine((name) => !FRAMING_HEADER.test(name)),
  z
    .union([text, z.boolean().transform(String)], 'must be text')
    .pipe(z.string().regex(/^[ -~]+$/, 'must be one line of ASCII text')),
  {
    error: ({ code }) =>
      code === 'invalid_key'
        ? 'is not a header that can be set'
        : 'must hold a "Name: value" on each line, indented below it',
  },
);

const endpointKeys = {
  provider: oneOf(providerNameSchema.options),
  model: text,
  base_url: baseUrl,
  api_key: apiKey,
  api_key_env: text.regex(/^[A-Z_][A-Z\d_]*$/, 'must be the name of a variable, such as MY_API_KEY'),
  headers,
  context_window: tokenCount,
  max_output_tokens: tokenCount,
  reasoning_effort: oneOf(reasoningEffortSchema.options),
  temperature: numberUpTo(2),
  top_p: numberUpTo(1),
};

const profileSchema = z
  .strictObject(endpointKeys, 'must hold settings such as model and base_url')
  .partial()
  .refine(({ model }) => model !== undefined, 'must name a model');
export type Profile = z.infer<typeof profileSchema>;

const acpAgentSchema = z.strictObject(
  {
    command: text,
    args: z.array(z.string('must be text'), 'must be a list, such as [acp]').default([]),
  },
  'must hold a command, and may hold args',
);
export type AcpAgent = z.infer<typeof acpAgentSchema>;

const acpAgentName = z
  .string()
  .regex(/^[a-z][a-z\d-]{0,31}$/)
  .refine((name) => !RESERVED_AGENTS.some((agent) => agent.name === name));

const LAUNCHER = 'must be a command as a list, such as [ssh, buildbox]';
const machineSchema = z.strictObject(
  { launcher: z.array(z.string(LAUNCHER).min(1, LAUNCHER), LAUNCHER).min(1, LAUNCHER) },
  'must hold a launcher, such as launcher: [ssh, buildbox]',
);

/** `machine:id` must not read as `agent:id`. */
const machineName = z
  .string()
  .regex(/^[a-z\d][\w.-]{0,63}$/i)
  .refine((name) => name !== 'baton' && !agentNamed(name));

const DOMAIN = 'must be a host such as example.com, *.example.com or localhost:5432';
const domain = z
  .string(DOMAIN)
  .trim()
  .toLowerCase()
  .regex(/^(\*\.)?[a-z\d_-]+(\.[a-z\d_-]+)*(:[1-9]\d{0,4})?$/, DOMAIN)
  .refine((host) => !(Number(host.split(':')[1]) > 65_535), DOMAIN);

const folder = text.regex(/^~?\//, 'must be a folder that starts with / or ~/');

const webSearchSchema = z.preprocess(
  (given) => (typeof given === 'string' ? { engine: given } : given),
  z
    .strictObject(
      {
        engine: oneOf(['provider', 'searxng', 'brave']),
        url: baseUrl.optional(),
        api_key: apiKey.optional(),
        api_key_env: endpointKeys.api_key_env.optional(),
      },
      'must be provider or brave, or hold an engine and its url',
    )
    .refine(
      ({ engine, url }) => engine !== 'searxng' || url,
      'needs a url, as in {engine: searxng, url: http://localhost:8888}',
    ),
);

export interface SandboxSettings {
  allowedDomains: string[];
  /** Folders besides the workspace. */
  writable: string[];
}

/** The keys of `config.yaml`. Numbers arrive as text, from files as from variables. */
const configSchema = z
  .strictObject({
    ...endpointKeys,
    profiles: z.record(z.string(), profileSchema, 'must be a name, then its settings indented below it'),
    agent: text,
    fallback: z.preprocess(
      (value) => (typeof value === 'string' ? value.split(',').filter((name) => name.trim()) : value),
      z.array(text, 'must be a list of agents or profiles, such as [codex, local]'),
    ),
    approval: oneOf(approvalModeSchema.options),
    permissions: z
      .strictObject(
        { allow: ruleList, ask: ruleList, deny: ruleList },
        'must hold the lists allow, ask and deny',
      )
      .partial(),
    sandbox: z
      .strictObject(
        {
          allowed_domains: z.array(domain, 'must be a list, such as [registry.npmjs.org]'),
          writable: z.array(folder, 'must be a list, such as [~/.cargo/registry]'),
        },
        'must hold the lists allowed_domains and writable',
      )
      .partial(),
    max_agents: countFrom(1, 64),
    max_agent_depth: countFrom(0, 5),
    team_mode: z
      .strictObject(
        {
          enabled: z.boolean('must be true or false'),
          max_members: countFrom(2, 64),
          max_messages: countFrom(1, 10_000_000),
          max_turns: countFrom(1, 10_000_000),
          max_minutes: countFrom(1, 10_080),
        },
        'must hold settings such as enabled and max_members',
      )
      .partial(),
    acp_agents: z.record(acpAgentName, acpAgentSchema, {
      error: ({ code }) =>
        code === 'invalid_key'
          ? `must be a name of up to 32 small letters, digits and hyphens, other than ${RESERVED_AGENTS.map(({ name }) => name).join(', ')}`
          : 'must be a name, then its command indented below it',
    }),
    // Each is checked when it is used, so that a broken one does not stop baton.
    mcp_servers: z.record(z.string(), z.unknown(), 'must be a name, then its command or url below it'),
    // Checked by `hooksOf`, so that a broken hook does not keep baton from starting.
    hooks: z.unknown(),
    machines: z.record(machineName, machineSchema, {
      error: ({ code }) =>
        code === 'invalid_key'
          ? 'must be a name of up to 64 letters, digits, dots and hyphens that no agent has'
          : 'must be a name, then its launcher indented below it',
    }),
    claude_setup: z.boolean('must be true or false'),
    on_hangup: oneOf(['keep', 'stop']),
    worktree: z.strictObject({ setup: text }, 'must hold setup, a command such as npm ci').partial(),
    notifications: oneOf(['auto', 'bell', 'off']),
    web_search: webSearchSchema,
    auto_recall: z.boolean('must be true or false'),
    memory: z.boolean('must be true or false'),
    memory_dir: folder,
  })
  .partial();
export type Config = z.infer<typeof configSchema>;
export type ConfigKey = keyof Config;

/** Checks one source of settings. `locate` names a key as the user wrote it: a flag, a variable, a file's line. */
export function parseConfig(values: unknown, locate: (path: PropertyKey[]) => string): Config {
  const result = configSchema.safeParse(values);
  if (result.success) return result.data;
  const problems = result.error.issues.flatMap((issue) => {
    if (issue.code !== 'unrecognized_keys') return `${locate(issue.path)} ${issue.message}.`;
    const known =
      issue.path.length === 0 ? ` The settings are: ${Object.keys(configSchema.shape).join(', ')}.` : '';
    return issue.keys.slice(0, 1).map((key) => `${locate([...issue.path, key])} is not a setting.${known}`);
  });
  throw new UsageError(problems.map((problem) => oneLine(problem, 1000)).join('\n'));
}
