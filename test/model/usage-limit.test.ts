import { afterEach, expect, test, vi } from 'vitest';
import { limitBehind } from '../../src/agents/drivers/codex/limits.ts';
import { readUsageLimit } from '../../src/model/usage-limit.ts';
import { UsageLimitError } from '../../src/system/errors.ts';
import { createSandbox } from '../support/sandbox.ts';
import { inTurn } from '../support/script.ts';
import { openSession } from '../support/session.ts';
import { allowanceHeaders, usageLimit } from '../support/usage-limit.ts';
import { scripted } from './harness.ts';

const NOW = Date.UTC(2026, 0, 10, 12);
const MINUTE = 60_000;
const atNoon = () => vi.useFakeTimers({ now: NOW, toFake: ['Date'] });
afterEach(() => void vi.useRealTimers());

test.each([
  ['anthropic', '5-hour', NOW + MINUTE],
  ['responses', '5-hour', NOW + MINUTE],
  ['chat', 'daily', NOW + MINUTE],
  ['gemini', 'daily', Date.UTC(2026, 0, 11, 8)],
] as const)(
  'a limit in the manner of %s fails at once, however soon it resets',
  async (api, name, resetsAt) => {
    atNoon();
    const { ask, server } = await scripted([usageLimit({ api }, NOW + MINUTE)]);
    const error = await ask().catch((thrown) => thrown);
    expect(error).toBeInstanceOf(UsageLimitError);
    expect(error).toMatchObject({
      message: `The account at ${server.url}/v1 has reached its ${name} limit.`,
      resetsAt,
    });
    expect(server.requests).toHaveLength(1);
  },
);

test("clients are told of the allowance in a response's headers, when it changes", async () => {
  const sandbox = createSandbox();
  const reply = { text: 'ok', headers: allowanceHeaders(0.75, NOW) };
  await sandbox.useModel(inTurn(reply, reply, 'ok'));
  const session = await openSession(sandbox);
  for (const turn of [1, 2, 3]) {
    session.say('hello');
    await expect.poll(() => session.all('run-end')).toHaveLength(turn);
  }
  const told = session.all('session-info').map(({ info }) => info.allowance);
  expect(told.slice(told.findIndex(Boolean))).toEqual([
    { name: '5-hour', used: 0.75, resetsAt: NOW },
    undefined,
  ]);
});

test('a long Retry-After makes a rate limit a usage limit, but not an outage', () => {
  atNoon();
  const headers = { 'retry-after': '3600' };
  expect(readUsageLimit('Slow down', 429, headers)).toEqual({ name: 'usage', resetsAt: NOW + 60 * MINUTE });
  expect(readUsageLimit('Down for repair', 503, headers)).toBeUndefined();
});

test.each([
  ['Your credit balance is too low to access the Anthropic API.', 'credit', undefined],
  ['429 You exceeded your current quota, please check your plan and billing details.', 'credit', undefined],
  ['402 This request requires more credits, or fewer max_tokens.', 'credit', undefined],
  ['Key limit exceeded (monthly limit)', 'monthly', undefined],
  ["You've reached your usage limit for this billing cycle.", 'usage', undefined],
  ['You have exhausted your daily quota on this model.', 'daily', undefined],
  ['Rate limit reached on tokens per day (TPD). Please try again in 7m30s.', 'daily', NOW + 7.5 * MINUTE],
  ['5-hour usage limit reached. Resets in 4hr 10min.', '5-hour', NOW + 250 * MINUTE],
  ['You have hit your ChatGPT usage limit (plus plan). Try again in ~90 min.', 'usage', NOW + 90 * MINUTE],
  [
    'Usage limit reached for 5 hour. Your limit will reset at 2026-01-10 21:00:00',
    '5-hour',
    NOW + 60 * MINUTE,
  ],
  [
    'You have reached your specified API usage limits. You will regain access on 2026-02-01 at 00:00 UTC.',
    'usage',
    Date.UTC(2026, 1, 1),
  ],
])('a usage limit: %s', (words, name, resetsAt) => {
  atNoon();
  expect(readUsageLimit(words)).toEqual({ name, resetsAt });
});

test.each([
  "This request would exceed your organization's rate limit of 30,000 input tokens per minute.",
  'You exceeded your current quota. See https://ai.google.dev/gemini-api/docs/rate-limits.\nPlease retry in 34s.',
  'You have exhausted your capacity on this model. Your quota will reset after 5s.',
  'Rate limit reached on tokens per day (TPD). Please try again in 12s.',
  'Server is temporarily limiting requests (not your usage limit)',
  'You have hit your rate limit.',
  'You have reached your concurrent request limit.',
  'You have reached your context limit.',
  'API key rate limit exceeded',
])('no usage limit: %s', (words) => {
  expect(readUsageLimit(words)).toBeUndefined();
});

test.each([
  ['6:57 PM', () => new Date().setHours(18, 58, 0, 0)],
  ['Jan 12th, 2026 9:05 AM', () => new Date(2026, 0, 12, 9, 6).getTime()],
])('without a window, the reset is the end of the minute that Codex names: %s', (time, expected) => {
  const error = {
    codexErrorInfo: 'usageLimitExceeded',
    message: `You’ve hit your usage limit. Try again at ${time}.`,
  };
  expect(limitBehind(error, undefined)).toEqual({ name: 'usage', resetsAt: expected() });
});
