import type { IncomingHttpHeaders } from 'node:http';
import type { Allowance } from '../protocol/allowance.ts';

const DAY_MINUTES = 24 * 60;
const NAMED_WINDOWS: Record<number, string> = { 1: 'daily', 7: 'weekly', 30: 'monthly' };

/** Vendors count reset times in seconds. Nothing, if there is no figure for the use. */
export function allowanceOf(name: string, used: number | undefined, resetSeconds: unknown): Allowance[] {
  if (used === undefined || !(used >= 0)) return [];
  return [{ name, used: Math.min(used, 1), resetsAt: Number(resetSeconds) * 1000 || undefined }];
}

export function windowName(minutes: number | undefined): string {
  if (!minutes) return 'usage';
  const days = Math.round(minutes / DAY_MINUTES);
  if (minutes >= DAY_MINUTES) return NAMED_WINDOWS[days] ?? `${days}-day`;
  return minutes >= 60 ? `${Math.round(minutes / 60)}-hour` : `${minutes}-minute`;
}

/** The one that will stop the work first or, of several that are spent, for longest. */
export function tightest(allowances: Allowance[]): Allowance | undefined {
  return allowances.toSorted((a, b) => b.used - a.used || (b.resetsAt ?? 0) - (a.resetsAt ?? 0))[0];
}

/** What a response says of a subscription to Claude or ChatGPT. Limits by the minute refill too fast to be of interest. */
export function allowanceIn(headers: IncomingHttpHeaders): Allowance | undefined {
  const claude = Object.entries({ '5h': '5-hour', '7d': 'weekly' }).flatMap(([key, name]) => {
    const prefix = `anthropic-ratelimit-unified-${key}`;
    return allowanceOf(name, Number(headers[`${prefix}-utilization`]), headers[`${prefix}-reset`]);
  });
  const chatGpt = ['x-codex-primary', 'x-codex-secondary'].flatMap((prefix) =>
    allowanceOf(
      windowName(Number(headers[`${prefix}-window-minutes`])),
      Number(headers[`${prefix}-used-percent`]) / 100,
      headers[`${prefix}-reset-at`],
    ),
  );
  return tightest([...claude, ...chatGpt]);
}
