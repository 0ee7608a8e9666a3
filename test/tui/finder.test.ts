import { expect, test } from 'vitest';
import { KEYS, openTui } from './harness.ts';

const SESSIONS = [
  ['claude', 'Fix rounding', 'totals are off'],
  ['codex', 'Add discounts', 'the voucher expired'],
].map(([agent, title, snippet]) => ({
  agent,
  title,
  snippet,
  id: `${agent}-1`,
  workspace: '/home/me/shop',
  updatedAt: Date.now() - 3.5 * 86_400_000,
  resumable: true,
  highlights: [[4, 11]],
}));

function historyOf(sessions, refresh = () => new Promise(() => {})) {
  return {
    refresh,
    search: async ({ text }) => sessions.filter(({ snippet }) => snippet.includes(text)),
    close: async () => {},
  };
}

test('results follow the typing while the index is still refreshing', async () => {
  const tui = await openTui({ history: historyOf(SESSIONS) });
  tui.type(`/find-sessions${KEYS.enter}`);
  await expect.poll(tui.text).toMatch(/› claude +Fix rounding +me\/shop · 3d ago[^]*indexing/);
  tui.type('vou');
  await expect.poll(tui.text).toMatch(/› codex +Add discounts.*\n +the voucher expired/);
  tui.type(KEYS.esc);
  await tui.shows('Ask anything');
  expect(tui.sent).toEqual([]);
});

test('Enter takes over the match for what was typed, not an older result', async () => {
  const tui = await openTui({ history: historyOf(SESSIONS) });
  tui.type(`/find-sessions${KEYS.enter}`);
  await tui.shows('Fix rounding');
  tui.type(`voucher${KEYS.enter}`);
  await expect
    .poll(() => tui.sent)
    .toEqual([{ type: 'takeover', request: { agent: 'codex', id: 'codex-1' } }]);
});

test('sessions that the refresh finds appear without a key', async () => {
  const sessions = [];
  const refreshed = Promise.withResolvers();
  const tui = await openTui({ history: historyOf(sessions, () => refreshed.promise) });
  tui.type(`/find-sessions voucher${KEYS.enter}`);
  await tui.shows('Searching');
  sessions.push(...SESSIONS);
  refreshed.resolve({ problems: [] });
  await tui.shows('Add discounts');
});

test('a failed refresh is reported beside the results', async () => {
  const tui = await openTui({
    history: historyOf(SESSIONS, () => Promise.reject(new Error('index is locked'))),
  });
  tui.type(`/find-sessions${KEYS.enter}`);
  await expect.poll(tui.text).toMatch(/Fix rounding[^]*index is locked/);
});
