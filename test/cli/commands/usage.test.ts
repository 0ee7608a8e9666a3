import { expect, test } from 'vitest';
import { widthOf } from '../../../src/tui/text/layout.ts';
import { createStores } from '../../index/stores.ts';

function createHistory(cwd = '/shop') {
  const stores = createStores();
  const reply = (id, timestamp, model, input_tokens) => ({
    type: 'assistant',
    timestamp,
    cwd,
    message: { id, model, usage: { input_tokens, output_tokens: 1000 } },
  });
  stores.writeClaude('a', [
    reply('m1', '2026-03-01T18:10:00Z', 'claude-sonnet-4-5', 95_000),
    reply('m2', '2026-03-01T18:20:00Z', 'claude-sonnet-4-5', 45_000),
    reply('m3', '2026-03-03T10:00:00Z', 'home-made', 9000),
  ]);
  return (...args) => stores.run(['usage', ...args], { env: { TZ: 'Asia/Kathmandu' } });
}

test('draws the local days, and marks what is estimated and what is unknown', async () => {
  expect((await createHistory()()).stdout.trimEnd()).toMatchInlineSnapshot(`
    "Day         Input  Cached  Output     Cost
    2026-03-01    95k       0      1k   ~$0.30  ████████████████████████████████████
    2026-03-02    45k       0      1k   ~$0.15  █████████████████▎
    2026-03-03     9k       0      1k  unknown  ███▊
    Total        149k       0      3k  ~$0.45+

    ~ estimated from list prices · + some has no known price · bars show tokens"
  `);
});

test('prints JSON from a date on, with null for an unknown cost', async () => {
  const { stdout } = await createHistory()('--by', 'model', '--since', '2026-03-02', '--json');
  expect(JSON.parse(stdout)).toMatchObject({
    total: {
      inputTokens: 54_000,
      cachedTokens: 0,
      outputTokens: 2000,
      cost: expect.closeTo(0.15),
      partial: true,
    },
    rows: [
      { model: 'claude-sonnet-4-5', cost: expect.closeTo(0.15), estimated: true },
      { model: 'home-made', cost: null },
    ],
  });
});

test('keeps the end of a long workspace, within 80 columns and with no control characters', async () => {
  const { stdout } = await createHistory(`/${'项目/'.repeat(40)}\u001b[31mshop`)('--by', 'workspace');
  expect(stdout).toMatch(/^….*shop /m);
  expect(stdout).not.toContain('\u001b');
  expect(Math.max(...stdout.split('\n').map(widthOf))).toBe(80);
});

test.each([
  [['--by', 'week'], 2, 'day, agent, model, workspace'],
  [['--since', 'yesterday'], 2, '--since takes an age'],
  [['--since', '2099-01-01'], 0, 'No usage found in that time.'],
])('%s is explained', async (args, exitCode, message) => {
  const result = await createHistory()(...args);
  expect(result).toMatchObject({ exitCode, stdout: '', stderr: expect.stringContaining(message) });
});
