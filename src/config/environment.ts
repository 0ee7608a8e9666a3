import { MIN_SECRET_LENGTH } from '../system/secrets.ts';
import type { ConfigKey } from './schema.ts';

/** The settings that a variable can give. */
export const VARIABLES = {
  provider: 'BATON_PROVIDER',
  model: 'BATON_MODEL',
  base_url: 'BATON_BASE_URL',
  api_key: 'BATON_API_KEY',
  context_window: 'BATON_CONTEXT_WINDOW',
  max_output_tokens: 'BATON_MAX_OUTPUT_TOKENS',
  reasoning_effort: 'BATON_REASONING_EFFORT',
  temperature: 'BATON_TEMPERATURE',
  top_p: 'BATON_TOP_P',
} as const satisfies Partial<Record<ConfigKey, string>>;

const MODEL_KEY =
  /^((BATON|OPENAI|AZURE_OPENAI|CODEX|ANTHROPIC|OPENROUTER|GEMINI|GROQ|MISTRAL|DEEPSEEK|XAI)_API_KEY|ANTHROPIC_AUTH_TOKEN|CLAUDE_CODE_OAUTH_TOKEN)$/;

/** With these, baton starts other vendors' agents. No project needs them. */
const AGENT_LOGIN = /^(CODEX_API_KEY|CLAUDE_CODE_OAUTH_TOKEN)$/;

/** What belongs to one login or terminal, and goes stale with it. */
const LOGIN_VARIABLES =
  `SSH_AUTH_SOCK SSH_AGENT_PID SSH_ASKPASS SSH_CONNECTION KRB5CCNAME DISPLAY WAYLAND_DISPLAY XAUTHORITY
  DBUS_SESSION_BUS_ADDRESS TMUX TMUX_PANE TERM_PROGRAM`.split(/\s+/);

/** The environment for hooks, servers and other programs: no model keys, under their usual names or any other. */
export function shellEnvironment(
  env: NodeJS.ProcessEnv,
  { keys }: { keys: string[] },
): Record<string, string> {
  const secrets = new Set(keys.filter((key) => key.length >= MIN_SECRET_LENGTH));
  const kept: Record<string, string> = {};
  for (const [name, value] of Object.entries(env)) {
    if (value !== undefined && !MODEL_KEY.test(name) && !secrets.has(value.trim())) kept[name] = value;
  }
  // Read at each use, since a terminal that attaches later brings its own.
  for (const name of LOGIN_VARIABLES)
    Object.defineProperty(kept, name, { enumerable: true, get: () => env[name] });
  return kept;
}

/** The environment for shell commands. A project's tests may need a model key, so only baton's own are withheld. */
export function commandEnvironment(
  env: NodeJS.ProcessEnv,
  settings: { keys: string[]; ownKeys: string[] },
): Record<string, string> {
  const kept = shellEnvironment(env, settings);
  for (const [name, value] of Object.entries(env)) {
    if (name in kept || name === VARIABLES.api_key || AGENT_LOGIN.test(name)) continue;
    // Read at each use, since /model can put another key to use.
    const get = (): string | undefined =>
      settings.ownKeys.includes(value?.trim() ?? '') ? undefined : value;
    Object.defineProperty(kept, name, { enumerable: true, get });
  }
  return kept;
}

export function loginVariables(env: NodeJS.ProcessEnv): Record<string, string> {
  return Object.fromEntries(
    LOGIN_VARIABLES.flatMap((name) => (env[name] === undefined ? [] : [[name, env[name]]])),
  );
}

/** Takes on another login's variables. Those that it lacks go, since they name sockets of the login before. */
export function adoptLogin(env: NodeJS.ProcessEnv, login: Record<string, string>): void {
  for (const name of LOGIN_VARIABLES) {
    if (login[name] === undefined) delete env[name];
    else env[name] = login[name];
  }
}
