import { z } from 'zod';

/** A vendor's clock and this machine's differ a little. */
const MARGIN_MS = 1000;
/** When one that gave no reset time is tried again. */
const UNKNOWN_RESET_MS = 3_600_000;
/** The least wait after a limit that should have been lifted. It grows each time, so a wrong time cannot spin. */
const FIRST_BACKOFF_MS = 5000;
const LONGEST_BACKOFF_MS = 900_000;

const limitSchema = z.object({
  name: z.string(),
  /** It is not tried before this. */
  until: z.number(),
  /** Whether the vendor gave that time. Nobody waits for a guess. */
  isKnown: z.boolean(),
  /** Limits met since it last answered. */
  strikes: z.number(),
});
export const limitsSchema = z.array(limitSchema);
type Limit = z.infer<typeof limitSchema>;

export function withLimit(limits: Limit[], name: string, resetsAt: number | undefined, now: number): Limit[] {
  const before = limits.find((limit) => limit.name === name)?.strikes ?? 0;
  const backoff = before && Math.min(FIRST_BACKOFF_MS * 4 ** (before - 1), LONGEST_BACKOFF_MS);
  const until =
    resetsAt === undefined ? now + UNKNOWN_RESET_MS : Math.max(resetsAt, now + backoff) + MARGIN_MS;
  return [
    ...withoutLimit(limits, name),
    { name, until, isKnown: resetsAt !== undefined, strikes: before + 1 },
  ];
}

export function withoutLimit(limits: Limit[], name: string): Limit[] {
  return limits.filter((limit) => limit.name !== name);
}

export function isSpent(limits: Limit[], name: string, now: number): boolean {
  return limits.some((limit) => limit.name === name && limit.until > now);
}

/** The first of those named to be reset. */
export function earliestReset(limits: Limit[], names: string[]): Limit | undefined {
  return limits
    .filter(({ name, isKnown }) => isKnown && names.includes(name))
    .toSorted((a, b) => a.until - b.until)[0];
}
