import { allowanceOf, tightest, windowName } from '../../../model/allowance.ts';
import type { UsageLimit } from '../../../model/usage-limit.ts';
import type { Allowance } from '../../../protocol/allowance.ts';
import { type Fields, fieldsOf, numberOf, stringOf } from '../../../system/fields.ts';

const TRY_AGAIN = /try again at (?:(\w+ \d+)\w\w(, \d+) )?(\d+:\d+ [AP]M)/i;

/** The tighter of the two windows in `account/rateLimits/updated`. An API key has neither. */
export function readAllowance({ primary, secondary }: Fields): Allowance | undefined {
  return tightest(
    [primary, secondary]
      .map(fieldsOf)
      .flatMap(({ usedPercent, windowDurationMins: minutes, resetsAt }) =>
        allowanceOf(windowName(numberOf(minutes)), (numberOf(usedPercent) ?? Number.NaN) / 100, resetsAt),
      ),
  );
}

/** The usage limit behind a turn's error, if there is one. */
export function limitBehind(error: Fields, allowance: Allowance | undefined): UsageLimit | undefined {
  if (error.codexErrorInfo !== 'usageLimitExceeded') return undefined;
  const message = stringOf(error.message) ?? '';
  if (/^Quota exceeded|out of credits/.test(message)) return { name: 'credit' };
  return allowance?.used === 1 && allowance.resetsAt
    ? allowance
    : { name: 'usage', resetsAt: resetIn(message) };
}

/** Codex gives the local time without its seconds, and the date unless that is today's. */
function resetIn(message: string): number | undefined {
  const [, day, year, time] = TRY_AGAIN.exec(message) ?? [];
  if (!time) return undefined;
  return Date.parse(`${day ? day + year : new Date().toDateString()} ${time}`) + 60_000 || undefined;
}
