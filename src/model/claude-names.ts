import type { Endpoint } from '../protocol/endpoint.ts';

const ALIAS = /^(sonnet|opus|haiku|fable|default|best)(?:plan)?(?:\[1m\])?$/i;
const LISTING_TIMEOUT_MS = 3000;

/**
 * What a model in one of Claude Code's files means on this server. Nothing, for the model in use, where the
 * server has no such model: a file that was written for Claude should still work.
 */
export async function modelOnServer(
  name: string,
  endpoint: Endpoint,
  env: NodeJS.ProcessEnv,
): Promise<string | undefined> {
  const family = ALIAS.exec(name)?.[1]?.toLowerCase();
  const isAnthropic = endpoint.provider === 'anthropic';
  if (family && (!isAnthropic || endpoint.model.includes(family))) return undefined;
  if (!family && !/^claude/i.test(name)) return name;
  const { listModels } = await import('./list-models.ts');
  const ids = await listModels(endpoint, env, AbortSignal.timeout(LISTING_TIMEOUT_MS)).catch(() => undefined);
  if (family) return ids?.find((id) => id.includes(family));
  // Anthropic lists `claude-haiku-4-5` with a date after it.
  return !ids || ids.some((id) => id.startsWith(name)) ? name : undefined;
}
