import { UsageError } from '../../system/errors.ts';
import { oneLine } from '../../system/text.ts';

const HOUR = 3_600_000;
const UNITS: Record<string, number> = {
  m: 60_000,
  h: HOUR,
  d: 24 * HOUR,
  w: 7 * 24 * HOUR,
  y: 365 * 24 * HOUR,
};

/** The time that a `--since` flag names. */
export function parseSince(text: string): number {
  const [, count, unit = ''] = /^(\d+)([a-z])$/.exec(text) ?? [];
  if (UNITS[unit]) return Date.now() - Number(count) * UNITS[unit];

  const day = /^\d{4}-\d\d-\d\d/.exec(text)?.[0];
  // Date.parse takes a bare day as UTC, and rolls 30 February over into March.
  const time = Date.parse(text === day ? `${day}T00:00` : text);
  if (day && !Number.isNaN(time) && new Date(day).toISOString().startsWith(day)) return time;
  throw new UsageError(
    `--since takes an age (30m, 12h, 7d, 2w, 1y) or a date (2026-03-31), not "${oneLine(text)}".`,
  );
}
