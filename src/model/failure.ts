import { z } from 'zod';
import { secretOf } from '../config/environment.ts';
import { PRESETS } from '../config/presets.ts';
import type { Endpoint } from '../protocol/endpoint.ts';
import { codeOf, ContextOverflowError, messageOf, UserError } from '../protocol/errors.ts';
import { oneLine } from '../protocol/text.ts';
import { blamedExtra, type Extra } from './extras.ts';
import { IDLE_MINUTES, IdleError, ResponseError } from './http.ts';
import { readOverflow } from './overflow.ts';
import { proxyFor } from './proxy.ts';
import { StreamError } from './stream-error.ts';

export interface Failure {
  /** What the user is told if this attempt is the last. */
  error: UserError;
  /** Present when another attempt could help. */
  retry?: { reason: string; attempts: number; afterMs?: number };
  /** The same request may pass without this. */
  blamed?: Extra;
}

export const ATTEMPTS = 6;
/** Enough for a server that is restarting, and quick to report one that is not running. */
const CONNECT_ATTEMPTS = 3;

const FIX_URL = 'Check --base-url, BATON_BASE_URL or base_url in config.yaml; it usually ends in /v1.';
const FIX_NETWORK = 'Check your internet connection, and HTTPS_PROXY if you need a proxy.';
const FIX_KEY = 'Set BATON_API_KEY, or api_key in config.yaml.';
const FIX_MODEL = 'Check --model, BATON_MODEL or model in config.yaml.';

const BAD_KEY =
  /(invalid|incorrect|missing|valid).{0,12}api[ _-]?key|api[ _-]?key (is )?(not valid|invalid)/i;
const BAD_MODEL =
  /model_not_found|model\b.{0,120}(not found|not exist|not loaded)|(unknown|invalid|no such|not a valid) model|no models loaded|"model: |no endpoints found for/i;
const NO_CREDIT = /insufficient_quota|credit balance|insufficient (credits|balance)/i;
const NO_TOOLS = /not support tool|support tool use|--jinja|--enable-auto-tool-choice/i;

/** Works out what went wrong, and whether it is the key, the model or the URL. No message holds the key. */
export function diagnose(thrown: unknown, endpoint: Endpoint, env: NodeJS.ProcessEnv): Failure {
  const causes = causesOf(thrown);
  for (const cause of causes) {
    if (cause instanceof UserError) return { error: cause };
    if (cause instanceof ResponseError) return fromResponse(cause, endpoint);
    if (cause instanceof StreamError) return fromStream(cause.detail, endpoint);
    if (cause instanceof IdleError) {
      return final(
        `${serverOf(endpoint)} sent nothing for ${IDLE_MINUTES} minutes. Check its log, then try again.`,
      );
    }
  }
  const code = causes.map(codeOf).findLast(Boolean);
  if (code) return fromNetwork(code, endpoint, env);
  return final(`The request to ${serverOf(endpoint)} failed: ${quote(messageOf(thrown), endpoint)}`);
}

function fromResponse({ status, headers, body }: ResponseError, endpoint: Endpoint): Failure {
  const server = serverOf(endpoint);
  const said = quote(wordsOf(body), endpoint);
  const told = said ? `(HTTP ${status}: ${said})` : `(HTTP ${status})`;

  // A rate limit counted in tokens can be worded like an overflow.
  const overflow = status === 429 ? undefined : fromOverflow(body, endpoint, status === 413);
  if (overflow) return overflow;
  if (status === 402 || NO_CREDIT.test(body)) return outOfCredit(server, told);
  if (status === 407) return final(`The proxy wants a login ${told}. Put it in the proxy variable's URL.`);
  if (status === 401 || (status === 403 && !endpoint.apiKey) || BAD_KEY.test(body)) {
    return final(
      `${server} ${endpoint.apiKey ? 'refused the API key' : 'needs an API key'} ${told}. ${FIX_KEY}`,
    );
  }
  if (status === 403) {
    return final(
      `${server} denied access ${told}. Check that the API key may use this model, and that no proxy blocks it.`,
    );
  }
  if (NO_TOOLS.test(body)) {
    return final(
      `${endpoint.model} cannot call tools ${told}. Turn that on in the server, or use another model.`,
    );
  }
  if (status !== 429 && status < 500 && BAD_MODEL.test(body)) {
    return final(`${server} has no model named "${endpoint.model}" ${told}. ${FIX_MODEL}`);
  }
  const blamed = status === 429 ? undefined : blamedExtra(wordsOf(body));
  if (status === 408 || status === 429 || (status >= 500 && status !== 501)) {
    const reason = status === 429 ? 'rate limited' : status === 529 ? 'overloaded' : `server error ${status}`;
    const problem = status === 429 ? 'is limiting requests' : 'failed';
    return {
      error: new UserError(`${server} ${problem} ${told}. Try again later, or use another model.`),
      retry: { reason, attempts: ATTEMPTS, afterMs: retryAfter(headers) },
      blamed,
    };
  }
  if (headers.location)
    return final(`${server} redirects to ${quote(headers.location, endpoint)}. ${FIX_URL}`);
  if (status < 400 || [404, 405, 501].includes(status)) {
    const api =
      endpoint.provider === 'openai-compatible'
        ? 'a streaming model API'
        : `an API of provider ${endpoint.provider}`;
    return { ...final(`${server} is not ${api} ${told}. ${FIX_URL}`), blamed };
  }
  return { ...final(`${server} refused the request ${told}.`), blamed };
}

function fromStream(detail: unknown, endpoint: Endpoint): Failure {
  const body =
    detail instanceof Error ? detail.message : typeof detail === 'string' ? detail : JSON.stringify(detail);
  const said = quote(wordsOf(body), endpoint);
  if (NO_CREDIT.test(body)) return outOfCredit(serverOf(endpoint), `(${said})`);
  return (
    fromOverflow(body, endpoint) ?? {
      error: new UserError(
        `${serverOf(endpoint)} failed mid-reply (${said}). Check its log, then try again.`,
      ),
      retry: { reason: oneLine(said, 60), attempts: ATTEMPTS },
      blamed: blamedExtra(wordsOf(body)),
    }
  );
}

function fromOverflow(body: string, endpoint: Endpoint, certain = false): Failure | undefined {
  const overflow = readOverflow(body);
  if (!overflow && !certain) return undefined;
  const said = quote(wordsOf(body), endpoint) || 'request too large';
  const message = `The conversation is too long for ${endpoint.model} (${said}). Shorten it, or use a larger context window.`;
  return { error: new ContextOverflowError(message, overflow?.window) };
}

function fromNetwork(code: string, endpoint: Endpoint, env: NodeJS.ProcessEnv): Failure {
  const proxy = proxyFor(new URL(endpoint.baseUrl), env);
  const server = serverOf(endpoint) + (proxy ? ` through the proxy in ${proxy.variable}` : '');
  if (code === 'ERR_INVALID_CHAR') {
    return final(`The API key holds a line break or another character that cannot be sent. ${FIX_KEY}`);
  }
  if (/CERT|SELF_SIGNED|VERIFY/.test(code)) {
    return final(
      `The certificate of ${server} is not trusted (${code}). Name its authority's file in NODE_EXTRA_CA_CERTS.`,
    );
  }
  if (/^(EPROTO|ERR_SSL|HPE_)/.test(code)) {
    return final(
      `${server} speaks another protocol (${code}). Check http:// against https://, and the port, in the base URL.`,
    );
  }
  if (code === 'ECONNRESET' || code === 'EPIPE') {
    return {
      error: new UserError(
        `The connection to ${server} broke before the reply was complete. Check its log, then try again.`,
      ),
      retry: { reason: 'connection lost', attempts: ATTEMPTS },
    };
  }
  const isHosted = PRESETS.some(({ baseUrl, keyVariable }) => keyVariable && baseUrl === endpoint.baseUrl);
  const remedy = isHosted ? FIX_NETWORK : `Is the server running? ${FIX_URL}`;
  return {
    error: new UserError(`Cannot reach ${server} (${code}). ${remedy}`),
    retry: { reason: 'cannot reach the server', attempts: CONNECT_ATTEMPTS },
  };
}

function outOfCredit(server: string, told: string): Failure {
  return final(`The account at ${server} is out of credit ${told}. Add some, or use another model.`);
}

function final(message: string): Failure {
  return { error: new UserError(message) };
}

function causesOf(error: unknown): Error[] {
  return error instanceof Error ? [error, ...causesOf(error.cause)] : [];
}

/** Without any login that the URL holds. */
function serverOf({ baseUrl }: Endpoint): string {
  const { origin, pathname } = new URL(baseUrl);
  return origin + pathname.replace(/\/$/, '');
}

/** Servers echo the key that they refuse, whole or with its middle starred out. */
function quote(text: string, endpoint: Endpoint): string {
  const secret = secretOf(endpoint);
  return oneLine(secret ? text.replaceAll(secret, '[key]') : text, 300)
    .replace(/[\w-]+\*{4,}[\w-]*/g, '[key]')
    .replace(/\.$/, '');
}

const wordsSchema: z.ZodType<string> = z.lazy(() =>
  z.union([
    z.string(),
    // OpenRouter's own message says only that the provider failed.
    z.object({ metadata: z.object({ raw: z.string() }) }).transform(({ metadata }) => wordsOf(metadata.raw)),
    z.object({ message: z.string() }).transform(({ message }) => message),
    z.object({ error: wordsSchema }).transform(({ error }) => error),
    z.object({ detail: wordsSchema }).transform(({ detail }) => detail),
    z.tuple([wordsSchema]).transform(([first]) => first),
  ]),
);

/** The sentence in an error body, whichever way the server wraps it. */
function wordsOf(body: string): string {
  if (body.trimStart().startsWith('<')) return /<title>([^<]*)/i.exec(body)?.[1] ?? 'a web page';
  try {
    return wordsSchema.parse(JSON.parse(body));
  } catch {
    return body;
  }
}

/** `Retry-After` holds seconds or a date. OpenAI may give milliseconds instead. */
function retryAfter({
  'retry-after': header,
  'retry-after-ms': exact,
}: ResponseError['headers']): number | undefined {
  if (Number(exact) > 0) return Number(exact);
  if (!header) return undefined;
  const ms = Number.isNaN(Number(header)) ? Date.parse(header) - Date.now() : Number(header) * 1000;
  return Number.isNaN(ms) ? undefined : Math.max(0, ms);
}
