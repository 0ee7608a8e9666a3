import type { IncomingHttpHeaders } from 'node:http';
import { z } from 'zod';

const wordsSchema: z.ZodType<string> = z.lazy(() =>
  z.union([
    z.string(),
    // OpenRouter's own message says only that the provider failed.
    z.object({ metadata: z.object({ raw: z.string() }) }).transform(({ metadata }) => wordsOf(metadata.raw)),
    z
      .object({ message: wordsSchema, param: z.string().catch('') })
      .transform(({ message, param }) => (message.includes(param) ? message : `${message} (${param})`)),
    z.object({ error: wordsSchema }).transform(({ error }) => error),
    z.object({ detail: wordsSchema }).transform(({ detail }) => detail),
    // Pydantic, behind Mistral and vLLM, names the field apart from what is wrong with it.
    z
      .object({ loc: z.array(z.unknown()), msg: z.string() })
      .transform(({ loc, msg }) => `${loc.join('.')}: ${msg}`),
    z
      .array(wordsSchema)
      .min(1)
      .transform((each) => each.join('; ')),
  ]),
);

/** The sentence in an error body, whichever way the server wraps it. */
export function wordsOf(body: string): string {
  if (body.trimStart().startsWith('<')) return /<title>([^<]*)/i.exec(body)?.[1] ?? 'a web page';
  try {
    return wordsSchema.parse(JSON.parse(body));
  } catch {
    return body;
  }
}

const STATED_WAIT =
  /(?:(?:try again|retry|resets?)(?: in| after)|wait(?: for)?|retry_?delay[\\"]*: ?[\\"]*) ?(?:about |~)?((?:[\d.]+ ?[a-z]+ ?)+)/gi;
const UNITS: [RegExp, number][] = [
  [/^(ms|millis)/i, 1],
  [/^(s|secs?|seconds?)$/i, 1000],
  [/^(m|mins?|minutes?)$/i, 60_000],
  [/^(h|hrs?|hours?)$/i, 3_600_000],
  [/^(d|days?)$/i, 86_400_000],
];
/** "Try again in 20ms" is true for one client alone, and a team is several. */
const LEAST_STATED_MS = 500;

/** How long the server asks to be left alone. `Retry-After` holds seconds or a date, and many say it only in words. */
export function statedWait(body: string, headers: IncomingHttpHeaders): number | undefined {
  const { 'retry-after': header, 'retry-after-ms': exact } = headers;
  if (Number(exact) > 0) return Number(exact);
  const ms = Number.isNaN(Number(header)) ? Date.parse(header ?? '') - Date.now() : Number(header) * 1000;
  if (!Number.isNaN(ms)) return Math.max(0, ms);
  const longest = Math.max(0, ...[...body.matchAll(STATED_WAIT)].map(([, duration = '']) => inMs(duration)));
  return longest > 0 ? Math.max(Math.ceil(longest), LEAST_STATED_MS) : undefined;
}

/** `1m30.5s`, or `17 seconds`. */
function inMs(duration: string): number {
  return [...duration.matchAll(/([\d.]+) ?([a-z]+)/gi)].reduce(
    (sum, [, count, unit = '']) =>
      sum + (Number(count) || 0) * (UNITS.find(([name]) => name.test(unit))?.[1] ?? 0),
    0,
  );
}

const STATUS_NAMES: [number, RegExp][] = [
  [429, /rate.?limit|too.?many.?requests|resource.?exhausted/i],
  [529, /overloaded/i],
  [401, /authentication_error/],
  [403, /permission_error/],
  [400, /invalid_request|invalid_prompt|BadRequest|INVALID_ARGUMENT/],
];

/** The status that an error inside a stream would have had, had it come before the stream began. */
export function impliedStatus(body: string): number | undefined {
  const code = /"(?:code|status)": ?"?([45]\d\d)\b/.exec(body)?.[1];
  return code ? Number(code) : STATUS_NAMES.find(([, name]) => name.test(body))?.[0];
}
