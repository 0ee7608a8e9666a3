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
    agents: async () => [...new Set(sessions.map(({ agent }) => agent))],
    search: async ({ text, agent, workspace }) =>
      sessions.filter(
        (hit) =>
          hit.snippet.includes(text) &&
          hit.agent === (agent ?? hit.agent) &&
          hit.workspace === (workspace ?? hit.workspace),
      ),
    preview: async () =>
      Array.from({ length: 60 }, (_, n) => ({
        type: 'assistant',
        text: n === 30 ? 'a voucher turn' : `turn ${n}.`,
      })),
    close: async () => {},
  };
}

test('results follow the typing while the index is still refreshing', async () => {
  const tui = await openTui({ history: historyOf(SESSIONS) });
  tui.type(`/find-sessions${KEYS.enter}`);
  await expect.poll(tui.text).toMatch(/indexing[^]*› claude +Fix rounding +me\/shop · 3d ago/);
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

test('more hits are fetched as the selection moves down, and go below those already shown', async () => {
  const many = Array.from({ length: 60 }, (_, n) => ({
    ...SESSIONS[0],
    id: `s${n}`,
    title: `Session ${n}.`,
  }));
  const search = async ({ limit }) => (limit < 50 ? many.slice(0, limit) : many.slice(0, limit).toReversed());
  const tui = await openTui({ history: { ...historyOf(many), search } });
  tui.type(`/find-sessions${KEYS.enter}`);
  await tui.shows('1/24+');
  tui.type(KEYS.down.repeat(12));
  await tui.shows('13/50');
  await expect.poll(tui.text).toMatch(/› claude +Session 12\./);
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

const settled = async () => ({ problems: [] });
const requests = (tui) => tui.sent.map(({ request }) => request);

async function find(query, history = historyOf(SESSIONS, settled), size = {}) {
  const tui = await openTui({ history, ...size });
  tui.type(`/find-sessions ${query}${KEYS.enter}`);
  return tui;
}

test('a slow answer to an older query is never acted on', async () => {
  const history = historyOf(SESSIONS);
  const { search } = history;
  const slow = Promise.withResolvers();
  history.search = (query) => (query.text === '' ? slow.promise : search(query));
  const tui = await find('', history);
  await tui.shows('Searching');
  tui.type('voucher');
  await tui.shows('Find sessions: voucher');
  tui.type(KEYS.ctrlT);
  slow.resolve(SESSIONS);
  await expect.poll(() => requests(tui)).toEqual([{ agent: 'codex', id: 'codex-1', where: 'terminal' }]);
});

test('the preview opens at the match, and scrolls no further than its ends', async () => {
  const tui = await find('voucher');
  await tui.shows('a voucher turn');
  tui.type(KEYS.pageUp.repeat(30));
  await tui.shows('turn 0.');
  tui.type(KEYS.pageDown);
  await expect.poll(tui.text).not.toContain('turn 0.');
});

test('filters narrow the list, and an empty one says how to widen it', async () => {
  const tui = await find('');
  await tui.shows('1/2');
  tui.type(KEYS.tab.repeat(2));
  await expect.poll(tui.text).toMatch(/codex · all folders.*1\/1/);
  tui.type(KEYS.shiftTab);
  await expect.poll(tui.text).toMatch(/No codex session in this folder\.\n.*Shift\+Tab searches all/);
});

test('file: filters by a file, and says what each session did to it', async () => {
  const file = { path: '/home/me/shop/my tax.ts', action: 'changed', at: Date.now(), others: 0 };
  const search = async (query) =>
    query.file === 'my tax.ts' && query.text === '' ? [{ ...SESSIONS[0], file }] : [];
  const tui = await find('file:"my tax.ts', {
    ...historyOf(SESSIONS, async () => ({ problems: [] })),
    search,
  });
  await tui.shows('changed my tax.ts');
  tui.type('x');
  await tui.shows('No session changed or read my tax.tsx.');
});

test('with no match, taking over is not offered, yet Enter waits for the next search', async () => {
  const tui = await find('voucherx');
  await tui.shows('No session matches.');
  expect(await tui.text()).toMatch(/\n  esc close · tab agent · shift\+tab folder$/);
  tui.type(KEYS.backspace + KEYS.enter);
  await expect.poll(() => requests(tui)).toEqual([{ agent: 'codex', id: 'codex-1' }]);
});

test('a session can be continued in another agent that is installed', async () => {
  const tui = await find('totals');
  tui.type(KEYS.ctrlO);
  await tui.shows('Continue "Fix rounding" in');
  expect(await tui.count('starts from a brief')).toBe(1);
  tui.type(KEYS.down + KEYS.enter);
  await expect.poll(() => requests(tui)).toEqual([{ agent: 'claude', id: 'claude-1', with: 'codex' }]);
});

test('a deleted transcript is marked, and Enter offers to continue it', async () => {
  const tui = await find('', historyOf([{ ...SESSIONS[0], resumable: false }], settled));
  await tui.shows('deleted · me/shop');
  expect(await tui.text()).toContain('\n  enter continue in… · ctrl+g ask · esc close');
  tui.type(KEYS.enter + KEYS.enter);
  await expect.poll(() => requests(tui)).toEqual([{ agent: 'claude', id: 'claude-1', with: 'baton' }]);
});

test('a hit that lacks some of the words is marked', async () => {
  const tui = await find('', historyOf([{ ...SESSIONS[0], partial: true }], settled));
  await tui.shows('partial · me/shop');
});

test('the current session is marked, and picking it only closes the finder', async () => {
  const tui = await find('', historyOf([{ ...SESSIONS[0], agent: 'baton', id: 's' }], settled));
  await tui.shows('current · me/shop');
  tui.type(KEYS.enter);
  await tui.shows('already in that session');
  expect(tui.sent).toEqual([]);
});

test('indexing shows its progress, then names a broken source', async () => {
  const report = Promise.withResolvers();
  const refresh = (onProgress) => (onProgress({ done: 3, total: 10 }), report.promise);
  const tui = await find('', historyOf(SESSIONS, refresh));
  await tui.shows('███░░░░░░░ 3/10');
  report.resolve({ problems: [{ source: '/data/state.db', reason: 'not a database' }] });
  await tui.shows('Skipped /data/state.db: not a database');
});

test.each([
  [40, 15],
  [80, 24],
  [200, 50],
])('results, preview and keys fit in %i by %i', async (columns, rows) => {
  const tui = await find('voucher', undefined, { columns, rows });
  await expect.poll(tui.text).toMatch(/Add discounts[^]*a voucher turn[^]*shift\+tab folder/);
});

test('/takeover without an id opens the finder', async () => {
  const tui = await openTui({ history: historyOf(SESSIONS) });
  tui.emit({ type: 'commands', commands: [{ name: 'takeover', argument: '[agent:id]', summary: '' }] });
  await tui.shows('Ask anything');
  tui.type(`/takeover ${KEYS.enter}`);
  await tui.shows('Fix rounding');
});

test('Ctrl+G puts a question to the selected session', async () => {
  const tui = await openTui({ history: historyOf(SESSIONS) });
  tui.type(`/find-sessions vou${KEYS.enter}`);
  await tui.shows('ctrl+g ask');
  tui.type('\x07');
  await expect.poll(() => tui.sent).toMatchObject([{ name: 'ask-session', argument: 'codex:codex-1' }]);
});
