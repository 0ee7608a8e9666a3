import type { IncomingHttpHeaders } from 'node:http';
import { APICallError, TypeValidationError } from '@ai-sdk/provider';
import { TimeoutError } from 'got';
import { secretsOf } from '../config/endpoints.ts';
import { isAzure, isHosted } from '../config/presets.ts';
import type { Endpoint } from '../protocol/endpoint.ts';
import { codeOf, ContextOverflowError, messageOf, UserError } from '../system/errors.ts';
import { MIN_SECRET_LENGTH } from '../system/secrets.ts';
import { oneLine } from '../system/text.ts';
import { proxyFor } from '../system/proxy.ts';
import { type Complaint, readComplaint } from './complaint.ts';
import { impliedStatus, statedWait, wordsOf } from './error-body.ts';
import { IDLE_MINUTES, ResponseError } from './http.ts';
import { readOverflow } from './overflow.ts';
import { BadReplyError, StreamError } from './stream-error.ts';
import { limitError, readUsageLimit } from './usage-limit.ts';

export type Trouble = 'unreachable' | 'bad reply' | 'error' | 'busy' | 'loading' | 'workaround';

export interface ModelFailure {
  /** What the user is told if this attempt is the last. */
  error: UserError;
  /** Present when another attempt could help. */
  retry?: { trouble: Trouble; reason: string; afterMs?: number };
  /** A changed request may pass. */
  complaint?: Complaint;
  /** The server's own words, fit to show. */
  said?: string;
}

/** An error from the server: in place of a reply, or inside one, where it has a status only by implication. */
interface HttpRefusal {
  status: number;
  headers: IncomingHttpHeaders;
  body: string;
  isMidReply?: boolean;
}

const FIX_URL = 'Check --base-url, BATON_BASE_URL or base_url in config.yaml; it usually ends in /v1.';
const FIX_NETWORK = 'Check your internet connection, and HTTPS_PROXY if you need a proxy.';
const FIX_KEY = 'Set BATON_API_KEY, or api_key in config.yaml.';
const FIX_MODEL = 'Check --model, BATON_MODEL or model in config.yaml.';

const BAD_KEY =
  /(invalid|incorrect|missing|valid).{0,12}api[ _-]?key|api[ _-]?key (is )?(not valid|invalid)/i;
const BAD_MODEL =
  /model_not_found|model\b.{0,120}(not found|not exist|not loaded)|(unknown|invalid|no such|not a valid) model|no models loaded|"model: |no endpoints found for/i;
const NO_TOOLS = /not support tool|support tool use|--jinja|--enable-auto-tool-choice/i;
const LOADING = /loading (the )?model|model\b.{0,120}is (still |currently )?loading/i;
/** The server judged the call that the model wrote, so nothing is wrong with the request. */
const BAD_CALL = /tool_use_failed|tool call validation failed|error parsing tool call/i;
/** Local servers answer 500 to these, though a retry would fail in the same way. */
const PERMANENT_500 =
  /raise_exception|jinja|more system memory|(unable|failed) to load model|schema conversion failed/i;

/** Works out what went wrong, and whether it is the key, the model or the URL. No message holds the key. */
export function diagnose(thrown: unknown, endpoint: Endpoint, env: NodeJS.ProcessEnv): ModelFailure {
  const causes = causesOf(thrown);
  for (const cause of causes) {
    if (cause instanceof BadReplyError) {
      return { error: cause, retry: { trouble: 'bad reply', reason: `the reply ${cause.fault}` } };
    }
    if (cause instanceof UserError) return { error: cause };
    if (cause instanceof ResponseError) return fromRefusal(cause, endpoint);
    if (cause instanceof StreamError) return fromStream(cause.detail, endpoint);
    // Anthropic's SDK throws a stream's first event, if that is an error.
    if (APICallError.isInstance(cause) && cause.responseBody) return fromStream(cause.responseBody, endpoint);
    if (cause instanceof TimeoutError) {
      return final(
        `${serverOf(endpoint)} sent nothing for ${IDLE_MINUTES} minutes. Check its log, then try again.`,
      );
    }
  }
  const code = causes.map(codeOf).findLast(Boolean);
  if (code) return fromNetwork(code, endpoint, env);
  return final(`The request to ${serverOf(endpoint)} failed: ${quote(messageOf(thrown), endpoint)}`);
}

function fromRefusal(refusal: HttpRefusal, endpoint: Endpoint): ModelFailure {
  const words = wordsOf(refusal.body);
  const said = quote(words, endpoint);
  const status = refusal.isMidReply ? '' : `HTTP ${refusal.status}`;
  const told = `(${[status, said].filter(Boolean).join(': ')})`;
  if (BAD_CALL.test(refusal.body)) {
    const error = new UserError(
      `${endpoint.model} kept making invalid tool calls ${told}. Try again, or use another model.`,
    );
    return { error, retry: { trouble: 'bad reply', reason: 'the tool call was invalid' } };
  }
  const failure = explain(refusal, endpoint, told);
  if ([401, 403, 407, 429].includes(refusal.status)) return failure;
  const complaint = readComplaint(words);
  // The request fits the window, so nothing but the limit on its reply has to give way.
  const isOverflow = failure.error instanceof ContextOverflowError;
  return isOverflow && complaint?.about !== 'output limit' ? failure : { ...failure, complaint, said };
}

function explain(refusal: HttpRefusal, endpoint: Endpoint, told: string): ModelFailure {
  const { status, headers, body } = refusal;
  const server = serverOf(endpoint);
  // A rate limit counted in tokens can be worded like an overflow.
  const mayBeOverflow = status !== 429 || /request too large/i.test(body);
  const overflow = mayBeOverflow && fromOverflow(body, endpoint, status === 413);
  if (overflow) return overflow;
  const limit = readUsageLimit(body, refusal.isMidReply && status === 500 ? undefined : status, headers);
  if (limit) return { error: limitError(`The account at ${server}`, limit, told) };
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
  if (status === 408 || status === 429 || (status >= 500 && status !== 501))
    return fromTemporaryStatus(refusal, server, told);
  if (headers.location)
    return final(`${server} redirects to ${quote(headers.location, endpoint)}. ${FIX_URL}`);
  if (status < 400 || [404, 405, 501].includes(status)) {
    const api =
      endpoint.provider === 'openai-compatible'
        ? 'a streaming model API'
        : `an API of provider ${endpoint.provider}`;
    return final(`${server} is not ${api} ${told}. ${FIX_URL}`);
  }
  return final(`${server} refused the request ${told}.`);
}

/** A status that says "not now", which may or may not be true. */
function fromTemporaryStatus(
  { status, headers, body, isMidReply }: HttpRefusal,
  server: string,
  told: string,
): ModelFailure {
  const afterMs = statedWait(body, headers);
  const temporary = (trouble: Trouble, reason: string, message: string): ModelFailure => ({
    error: new UserError(`${server} ${message}`),
    retry: { trouble, reason, afterMs },
  });
  if (PERMANENT_500.test(body))
    return final(`${server} cannot serve this request ${told}. Check its log, or use another model.`);
  if (status === 503 && LOADING.test(body)) {
    return temporary(
      'loading',
      'the server is loading the model',
      `is still loading the model ${told}. Check its log.`,
    );
  }
  const later = `${told}. Try again later, or use another model.`;
  if (status === 429) return temporary('busy', 'rate limited', `is limiting requests ${later}`);
  if (status === 529 || /overloaded/i.test(body))
    return temporary('busy', 'overloaded', `is overloaded ${later}`);
  if (!isMidReply) return temporary('error', `server error ${status}`, `failed ${later}`);
  return temporary(
    'error',
    oneLine(told.slice(1, -1), 60),
    `failed mid-reply ${told}. Check its log, then try again.`,
  );
}

function fromStream(detail: unknown, endpoint: Endpoint): ModelFailure {
  if (TypeValidationError.isInstance(detail)) {
    return final(
      `${serverOf(endpoint)} does not answer as an API of provider ${endpoint.provider} must. Set provider to openai-compatible.`,
    );
  }
  const body =
    detail instanceof Error ? detail.message : typeof detail === 'string' ? detail : JSON.stringify(detail);
  return fromRefusal({ status: impliedStatus(body) ?? 500, headers: {}, body, isMidReply: true }, endpoint);
}

function fromOverflow(body: string, endpoint: Endpoint, certain = false): ModelFailure | undefined {
  const overflow = readOverflow(body);
  if (!overflow && !certain) return undefined;
  const said = quote(wordsOf(body), endpoint) || 'request too large';
  const message = `The conversation is too long for ${endpoint.model} (${said}). Shorten it, or use a larger context window.`;
  return { error: new ContextOverflowError(message, overflow?.window) };
}

function fromNetwork(code: string, endpoint: Endpoint, env: NodeJS.ProcessEnv): ModelFailure {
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
      retry: { trouble: 'error', reason: 'connection lost' },
    };
  }
  // The user typed an Azure URL, so it may be wrong.
  const remedy = isHosted(endpoint) && !isAzure(endpoint) ? FIX_NETWORK : `Is the server running? ${FIX_URL}`;
  return {
    error: new UserError(`Cannot reach ${server} (${code}). ${remedy}`),
    retry: { trouble: 'unreachable', reason: 'cannot reach the server' },
  };
}

function final(message: string): ModelFailure {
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
  const secrets = secretsOf(endpoint).filter(({ length }) => length >= MIN_SECRET_LENGTH);
  return oneLine(
    secrets.reduce((rest, secret) => rest.replaceAll(secret, '[key]'), text),
    300,
  )
    .replace(/[\w-]+\*{4,}[\w-]*/g, '[key]')
    .replace(/\.$/, '');
}
