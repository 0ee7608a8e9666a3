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

/** Anything shorter is a placeholder such as `ollama` or `none`, which also occurs in innocent text. */
export const MIN_SECRET_LENGTH = 8;

/** The environment for the model's shell commands: no model keys, under their usual names or any other. */
export function shellEnvironment(
  env: NodeJS.ProcessEnv,
  { keys }: { keys: string[] },
): Record<string, string> {
  const secrets = new Set(keys.filter((key) => key.length >= MIN_SECRET_LENGTH));
  const kept: Record<string, string> = {};
  for (const [name, value] of Object.entries(env)) {
    if (value !== undefined && !MODEL_KEY.test(name) && !secrets.has(value.trim())) kept[name] = value;
  }
  return kept;
}
