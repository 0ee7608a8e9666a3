import { describe, expect, test } from 'vitest';
import { ContextOverflowError, UserError } from '../../src/system/errors.ts';
import { delta, fragment, modelAt, respond, scripted, sse, stream } from './harness.ts';

const OK = { text: 'ok' };
const KEY = 'sk-test-0123456789';
const limited = (wait) => ({ status: 429, text: 'slow down', headers: { 'retry-after': wait } });

describe('retries', () => {
  const partial = fragment(0, 'a', 'bash', '{"command":"ls"}');
  test.each([
    ['a stream with no finish marker', stream(partial)],
    ['a dropped connection', { raw: (response) => response.write(sse(partial), () => response.destroy()) }],
    ['an error inside a stream', stream(partial, { error: { message: 'oops' } }, '[DONE]')],
    ['an unreadable event', stream(partial, '{"choi', '[DONE]')],
    ['an empty body', respond(200, '')],
    ['a 503', { status: 503, text: 'Try later' }],
  ])('follow %s, and keep nothing of it', async (_, broken) => {
    const { ask, retries } = await scripted([broken, OK]);
    expect(await ask()).toMatchObject({ text: 'ok', calls: [] });
    expect(retries).toMatchObject([{ attempt: 1, attempts: 6 }]);
  });

  test('are finite', async () => {
    const { ask, server } = await scripted([limited('0')]);
    await expect(ask()).rejects.toThrow(/limiting requests.*slow down/);
    expect(server.requests).toHaveLength(9);
  });

  test.each([
    ['seconds', () => '100'],
    ['a date', () => new Date(Date.now() + 100_000).toUTCString()],
  ])('wait for a Retry-After in %s, until cancelled', async (_, header) => {
    const { ask } = await scripted([limited(header())]);
    const stop = new AbortController();
    const waiting = ask(undefined, {
      signal: stop.signal,
      onRetry: (retry) => setImmediate(() => stop.abort(retry)),
    });
    const retry = await waiting.catch((reason) => reason);
    expect(retry.reason).toBe('rate limited');
    expect(retry.waitMs).toBeGreaterThan(60_000);
  });

  const inStream = (message) => stream({ error: { code: 'rate_limit_exceeded', message } });
  test.each([
    [{ status: 429, text: 'Rate limit reached. Please try again in 17 seconds.' }, 17_000],
    [
      { status: 429, text: 'Limit 6000, Used 5000, Requested 2000. Please try again in 1m30.5s. Visit us.' },
      90_500,
    ],
    [{ status: 429, text: 'Please try again in 20ms.' }, 500],
    [{ status: 429, text: 'Please retry after 28 seconds. To increase your limit, go to 2 pages.' }, 28_000],
    [respond(429, [{ error: { message: 'Quota', details: [{ retryDelay: '34s' }] } }]), 34_000],
    [{ status: 503, text: 'Busy. Please wait 2 minutes.' }, 120_000],
    [inStream('Please try again in 28.2s'), 28_200],
  ])('wait as long as the body says: %#', async (reply, waitMs) => {
    const { ask } = await scripted([reply]);
    const stop = new AbortController();
    const waiting = ask(undefined, { signal: stop.signal, onRetry: (retry) => stop.abort(retry) });
    await expect(waiting).rejects.toMatchObject({ waitMs });
  });

  test('wait for a model to load, without a count and without using up other attempts', async () => {
    const failing = { status: 500, headers: { 'retry-after': '0' } };
    const { ask, retries } = await scripted([
      ...Array(5).fill(failing),
      { status: 503, text: 'Loading model' },
      OK,
    ]);
    expect(await ask()).toMatchObject(OK);
    expect(retries.at(-1)).toEqual({ attempt: 1, waitMs: 1000, reason: 'the server is loading the model' });
  });

  test.each([
    [
      { status: 429, text: 'Request too large for m on tokens per min (TPM): Limit 30000, Requested 41000.' },
      /too long/,
    ],
    [
      { status: 429, text: 'Quota exceeded for metric: requests, limit: 0. Please retry in 3s.' },
      /usage limit.*limit: 0/,
    ],
    [
      { status: 500, text: 'model requires more system memory (9 GiB) than is available' },
      /cannot serve.*memory/,
    ],
    [{ status: 500, text: 'Jinja Exception: System role not supported' }, /cannot serve/],
    [stream({ error: { type: 'invalid_request_error', message: 'No.' } }), /refused the request \(No\)/],
    [stream({ error: { code: 401, message: 'Who?' } }), /API key/],
  ])('are not made for what can never pass: %#', async (reply, message) => {
    const { ask, retries } = await scripted([reply]);
    await expect(ask()).rejects.toThrow(message);
    expect(retries).toEqual([]);
  });

  test('stop when asked to wait a day', async () => {
    const { ask, retries } = await scripted([{ status: 503, headers: { 'retry-after': '86400' } }]);
    await expect(ask()).rejects.toThrow('24 hours');
    expect(retries).toEqual([]);
  });
});

test('cancelling mid-reply hangs up and rejects with the reason', async () => {
  let open;
  const { ask, retries } = await scripted([
    { raw: (response) => (open = response).write(sse(delta({ content: 'a' }))) },
  ]);
  const stop = new AbortController();
  await expect(ask(undefined, { signal: stop.signal, onDelta: () => stop.abort('enough') })).rejects.toBe(
    'enough',
  );
  await expect.poll(() => open.destroyed).toBe(true);
  expect(retries).toEqual([]);
});

describe('errors', () => {
  test.each([
    [{ status: 401, text: `Incorrect API key provided: ${KEY}` }, /refused the API key.*BATON_API_KEY/],
    [
      { status: 404, text: 'model "scripted" not found, try pulling it first' },
      /no model named "scripted".*--model/,
    ],
    [{ status: 400, text: 'scripted is not a valid model ID' }, /no model named/],
    [{ status: 400, text: 'scripted does not support tools' }, /cannot call tools/],
    [respond(429, { error: { message: 'Pay up', code: 'insufficient_quota' } }), /out of credit/],
    [respond(404, '404 page not found'), /--base-url/],
    [respond(200, '<html><title>Chat</title></html>'), /Chat.*--base-url/],
    [respond(200, { error: 'Unexpected endpoint or method.' }), /Unexpected endpoint.*--base-url/],
    [{ status: 308, headers: { location: '/v2' } }, /redirects to \/v2/],
    [respond(422, { detail: '\u001b[2Jbad field' }), /HTTP 422: bad field/],
  ])('name the cause at once, without the key: %#', async (reply, message) => {
    const { ask, retries } = await scripted([reply], { apiKey: KEY });
    const error = await ask().catch((thrown) => thrown);
    expect(error).toBeInstanceOf(UserError);
    expect(error.message).toMatch(message);
    expect(error.message).not.toContain(KEY);
    expect(retries).toEqual([]);
  });

  test('say when the server is not running', async () => {
    const { ask, server } = await scripted([OK]);
    server.stop();
    await expect(ask()).rejects.toThrow(/Cannot reach http:.*ECONNREFUSED.*running/);
  });

  test('say when https meets a plain server', async () => {
    const { server } = await scripted([OK]);
    await expect(modelAt(server.url.replace('http', 'https')).ask()).rejects.toThrow(
      'http:// against https://',
    );
  });
});

describe('an overflow', () => {
  test.each([
    [
      { message: "This model's maximum context length is 8192 tokens. However, you requested 9000 tokens" },
      8192,
    ],
    [{ message: 'the request exceeds the available context size, try increasing it', n_ctx: 4096 }, 4096],
    [{ message: 'request (9000 tokens) exceeds the available context size (8192 tokens)' }, 8192],
    [
      'Trying to keep the first 9000 tokens. However, the model is loaded with context length of only 4096 tokens',
      4096,
    ],
    [{ message: 'The prompt (length 9000) is longer than the maximum model length of 8,192.' }, 8192],
    [{ message: 'prompt is too long: 210000 tokens > 200000 maximum' }, 200_000],
    [{ message: 'Your input exceeds the context window of this model.' }, undefined],
    ['Cannot truncate prompt with n_keep (5000) >= n_ctx (4096)', 4096],
    ['the input length exceeds the context length', undefined],
  ])('is recognised in %j', async (error, window) => {
    const { ask, model } = await scripted([respond(400, { error }), stream({ error })]);
    for (const thrown of [await ask().catch((each) => each), await ask().catch((each) => each)]) {
      expect(thrown).toBeInstanceOf(ContextOverflowError);
      expect(thrown.window).toBe(window);
    }
    expect(await model.contextWindow()).toBe(window ?? 128_000);
  });
});
