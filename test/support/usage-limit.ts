import type { ModelRequest, Reply } from './model-server.ts';

const secondsOf = (ms: number) => String(Math.ceil(ms / 1000));

/** The headers by which Anthropic and ChatGPT tell a subscriber how much of the 5-hour window is used, from 0 to 1. */
export const allowanceHeaders = (used: number, resetsAt: number): Record<string, string> => ({
  'anthropic-ratelimit-unified-status': used < 1 ? 'allowed' : 'rejected',
  'anthropic-ratelimit-unified-representative-claim': 'five_hour',
  'anthropic-ratelimit-unified-reset': secondsOf(resetsAt),
  'anthropic-ratelimit-unified-5h-utilization': String(used),
  'anthropic-ratelimit-unified-5h-reset': secondsOf(resetsAt),
  'x-codex-primary-used-percent': String(used * 100),
  'x-codex-primary-window-minutes': '300',
  'x-codex-primary-reset-at': secondsOf(resetsAt),
});

/** Refuses the request as the vendor of its API does once the account's allowance is spent. */
export function usageLimit({ api }: Pick<ModelRequest, 'api'>, resetsAt: number): Reply {
  const wait = secondsOf(Math.max(0, resetsAt - Date.now()));
  const spent = allowanceHeaders(1, resetsAt);
  switch (api) {
    case 'anthropic':
      return refusal(
        { type: 'rate_limit_error', message: "This request would exceed your account's rate limit." },
        { ...spent, 'retry-after': wait },
      );
    case 'responses':
      return refusal(
        {
          type: 'usage_limit_reached',
          message: 'The usage limit has been reached',
          plan_type: 'plus',
          resets_at: Number(secondsOf(resetsAt)),
        },
        spent,
      );
    // OpenRouter's.
    case 'chat':
      return refusal(
        { code: 429, message: 'Rate limit exceeded: free-models-per-day' },
        { 'x-ratelimit-remaining': '0', 'x-ratelimit-reset': String(resetsAt) },
      );
    // Google names no time: its days end at midnight in California.
    case 'gemini':
      return refusal({
        code: 429,
        status: 'RESOURCE_EXHAUSTED',
        message: 'You exceeded your current quota.',
        details: [
          {
            '@type': 'type.googleapis.com/google.rpc.QuotaFailure',
            violations: [{ quotaId: 'GenerateRequestsPerDayPerProjectPerModel-FreeTier' }],
          },
        ],
      });
  }
}

/** Claude Code reads a subscription's limits only when it is logged in to one. The token is made up. */
export const CLAUDE_SUBSCRIBER = { ANTHROPIC_API_KEY: '', CLAUDE_CODE_OAUTH_TOKEN: 'dummy-token' };

function refusal(error: object, headers?: Record<string, string>): Reply {
  return {
    headers,
    raw: (response) =>
      response.writeHead(429, { 'content-type': 'application/json' }).end(JSON.stringify({ error })),
  };
}
