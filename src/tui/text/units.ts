const MINUTE = 60_000;
const HOUR = 60 * MINUTE;
const DAY = 24 * HOUR;
const AGE_UNITS = [
  ['y', 365 * DAY],
  ['mo', 30 * DAY],
  ['d', DAY],
  ['h', HOUR],
  ['m', MINUTE],
] as const;

/** `8s`, `1m12s`, `2h05m`. */
export function duration(ms: number): string {
  const seconds = Math.max(0, Math.floor(ms / 1000));
  const minutes = Math.floor(seconds / 60);
  const remainder = (count: number): string => String(count % 60).padStart(2, '0');
  if (minutes === 0) return `${seconds}s`;
  return minutes < 60
    ? `${minutes}m${remainder(seconds)}s`
    : `${Math.floor(minutes / 60)}h${remainder(minutes)}m`;
}

/** `just now`, `3d ago`. */
export function age(ms: number): string {
  return ms < MINUTE ? 'just now' : `${shortAge(ms)} ago`;
}

/** `now`, `3d`. */
export function shortAge(ms: number): string {
  const unit = AGE_UNITS.find(([, length]) => ms >= length);
  return unit ? `${Math.floor(ms / unit[1])}${unit[0]}` : 'now';
}

/** `840`, `12k`, `1.2M`, `3.4B`. */
export function tokenCount(tokens: number): string {
  if (tokens < 1000) return String(tokens);
  if (tokens >= 999_950_000) return `${(tokens / 1e9).toFixed(1)}B`;
  return tokens < 999_500 ? `${Math.round(tokens / 1000)}k` : `${(tokens / 1_000_000).toFixed(1)}M`;
}
