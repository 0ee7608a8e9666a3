import type { IncomingHttpHeaders } from 'node:http';
import { UsageLimitError } from '../system/errors.ts';
import { allowanceIn } from './allowance.ts';
import { statedWait } from './error-body.ts';

/** A server that asks for a longer wait has run out of quota, and is not tried again. */
export const MAX_WAIT_MS = 300_000;

export interface UsageLimit {
  /** Goes before "limit", as `daily` does. Or `credit`. */
  name: string;
  resetsAt?: number;
}

const NO_CREDIT =
  /insufficient_quota|exceeded_current_quota|credit balance|insufficient (credits?|balance|funds)|(out of|requires more|all available) credits|payment required|exceeded your current quota(?!.*(google|RESOURCE_EXHAUSTED|retry in))/is;
/** These hold even when a short wait is stated, as Gemini does for any quota. */
const SPENT = /\blimit: 0\b|quotaId[\\": ]+\w*PerDay|usage_limit_reached/;
/** These may be sliding windows, which let a request through again in a moment. */
const SPENT_FOR_NOW =
  /usage.?limit|(hit|reached) your [\w -]{0,20}(?<!rate )limit|per.day\b|\bTPD\b|\b(daily|weekly|monthly|spend(ing)?) (\w+ )?(limit|quota|cap)\b|key limit exceeded|exhausted your|budget has been exceeded|free usage exceeded/i;
/** Worded like those, but about something else. */
const OTHER_LIMITS = /per.min|concurren|not your usage limit|(context|output|size) (\w+ )?limit/i;
const PERIODS: [string, RegExp][] = [
  ['5-hour', /\b5.hour/i],
  ['daily', /daily|per.?day/i],
  ['weekly', /weekly(?!\/)/i],
  ['monthly', /(?<!\/)monthly/i],
];

/** Tells a spent allowance from a passing rate limit. Of a refusal that an agent passes on, only the words are known. */
export function readUsageLimit(
  body: string,
  status?: number,
  headers: IncomingHttpHeaders = {},
): UsageLimit | undefined {
  if (status === 402 || NO_CREDIT.test(body)) return { name: 'credit' };
  if (status !== undefined && ![400, 403, 429].includes(status)) return undefined;
  const waitMs = statedWait(body, headers);
  const isLongWait = waitMs !== undefined && waitMs > MAX_WAIT_MS;
  const isSpent =
    SPENT.test(body) ||
    (status === 429 && headers['anthropic-ratelimit-unified-status'] === 'rejected') ||
    (waitMs === undefined && SPENT_FOR_NOW.test(body) && !OTHER_LIMITS.test(body)) ||
    (isLongWait && (status === 429 || /\b429\b|limit|quota/i.test(body)));
  if (!isSpent) return undefined;

  const allowance = allowanceIn(headers);
  const spent = allowance?.used === 1 ? allowance : undefined;
  return {
    name: spent?.name ?? PERIODS.find(([, wording]) => wording.test(body))?.[0] ?? 'usage',
    resetsAt: statedReset(body, headers) ?? spent?.resetsAt ?? (isLongWait ? Date.now() + waitMs : undefined),
  };
}

/** `told` is the vendor's own account, which is the only clue to the reset when no time could be read from it. */
export function limitError(who: string, { name, resetsAt }: UsageLimit, told?: string): UsageLimitError {
  const state = name === 'credit' ? 'is out of credit' : `has reached its ${name} limit`;
  return new UsageLimitError(`${who} ${state}${told && !resetsAt ? ` ${told}` : ''}.`, resetsAt);
}

function statedReset(body: string, headers: IncomingHttpHeaders): number | undefined {
  const epoch = Number(
    /(?:resets_at|x-ratelimit-reset)[\\": ]+(\d+)/i.exec(body)?.[1] ??
      headers['anthropic-ratelimit-unified-reset'] ??
      headers['x-ratelimit-reset'],
  );
  // OpenRouter counts in milliseconds, and the others in seconds.
  if (epoch > 1e9) return epoch > 1e12 ? epoch : epoch * 1000;
  const [, day, time] = /regain access on ([\d-]+) at ([\d:]+) UTC/.exec(body) ?? [];
  if (day) return Date.parse(`${day}T${time}Z`) || undefined;
  // Z.ai gives the time in Beijing, without saying so.
  const inBeijing = /limit will reset at ([\d-]+ [\d:]+)/.exec(body)?.[1];
  if (inBeijing) return Date.parse(`${inBeijing.replace(' ', 'T')}+08:00`) || undefined;
  return /quotaId[\\": ]+\w*PerDay/.test(body) && !/\blimit: 0\b/.test(body)
    ? nextPacificMidnight()
    : undefined;
}

/** When Google's daily quotas start again. */
function nextPacificMidnight(): number {
  const now = new Date();
  const clock = now.toLocaleTimeString('en-GB', { timeZone: 'America/Los_Angeles' });
  const sinceMidnight = Date.parse(`1970-01-01T${clock}Z`) + now.getMilliseconds();
  return now.getTime() - sinceMidnight + 86_400_000;
}
