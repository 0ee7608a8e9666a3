import { expect, test } from 'vitest';
import { PANELS } from '../../src/tui/layout.tsx';
import { FrameBuilder } from '../../src/tui/frame.ts';
import { createTuiStore } from '../../src/tui/store.ts';
import { widthOf } from '../../src/tui/text/layout.ts';
import { KEYS, openTui } from './harness.ts';

const member = (name, state, more = {}) => ({
  name,
  workId: `${name}@flaky`,
  agent: 'baton',
  state,
  unread: 0,
  startedAt: Date.now(),
  turns: 1,
  tokens: 12_300,
  ...more,
});
const task = (id, status, more = {}) => ({
  id: `${id}`,
  subject: `task ${id}.`,
  status,
  blockedBy: [],
  ...more,
});
const mail = (n, state, more = {}) => ({
  id: `m${n}`,
  at: 0,
  from: 'lead',
  to: 'bisect',
  text: `mail ${n}.`,
  state,
  ...more,
});
const LIMITS = {
  members: { used: 3, max: 8 },
  messages: { used: 3, max: 100 },
  turns: { used: 1, max: 50 },
  minutes: { used: 0, max: 120 },
};
const BISECT = member('bisect', 'working', { agent: 'codex', activity: '$ git bisect run npm test' });
const REVIEW = member('review', 'idle', { activity: 'reported', unread: 1 });
const teamOf = (more = {}) => ({
  id: 't',
  name: 'flaky',
  members: [BISECT, REVIEW],
  tasks: [
    task(1, 'completed'),
    task(2, 'in_progress', { owner: 'bisect' }),
    task(3, 'pending', { blockedBy: ['2'] }),
  ],
  progress: { completed: 1, total: 3 },
  mail: [mail(1, 'delivered'), mail(2, 'queued'), mail(3, 'failed', { reason: 'it has stopped' })],
  limits: LIMITS,
  ...more,
});
const asWork = ({ workId }) => ({
  id: workId,
  kind: 'agent',
  member: true,
  state: 'running',
  title: 'x',
  startedAt: 0,
});
const SEVEN = [...'abcdef'].map((name) => member(name, 'working')).concat(member('last', 'failed'));

function frameWith(view, size = { columns: 80, rows: 24 }, more = {}) {
  const state = createTuiStore(size).getState();
  return new FrameBuilder(PANELS).frameOf({ ...state, view: { ...state.view, ...view }, ...more });
}

async function withTeam(team = teamOf(), options = {}) {
  const tui = await openTui(options);
  tui.emit({ type: 'work', work: team.members.map(asWork) }, { type: 'team', team });
  await tui.shows('team flaky');
  return tui;
}

test('each member is shown once, until the team is deleted', async () => {
  const tui = await withTeam();
  const text = await tui.text();
  expect(text).toContain('team flaky · tasks 1/3');
  expect(text).toMatch(/bisect +codex +working +\$ git bisect run npm test +\ds +12k tok/);
  expect(text).toMatch(/review +baton +idle +reported · 1 unread/);
  expect(text).not.toContain('@flaky');
  tui.emit({ type: 'work', work: [] }, { type: 'team' });
  await expect.poll(tui.text).not.toContain('flaky');
});

test('seven workers take a few rows, and a failed one is never among the hidden', async () => {
  const tui = await withTeam(teamOf({ members: SEVEN }));
  const rows = (await tui.text())
    .match(/ {2}team flaky[^─]*/)[0]
    .trimEnd()
    .split('\n');
  expect(rows.length).toBeLessThanOrEqual(6);
  expect(rows.at(-2)).toMatch(/last +baton +failed/);
  expect(rows.at(-1)).toContain('3 more: 3 working');
});

test('an idle team takes one row and no timer, and says when a limit is near', async () => {
  const team = teamOf({ members: [REVIEW], limits: { ...LIMITS, messages: { used: 90, max: 100 } } });
  const tui = await withTeam(team);
  await tui.shows('team flaky · messages 90/100 · tasks 1/3 · 1 idle, 1 unread · /team\n─');
  expect(frameWith({ work: [asWork(REVIEW)], team }).tick).toBeUndefined();
  expect(frameWith({ team: teamOf() }).tick).toBe(1000);
});

test('/team shows the limits, the board and what became of each message', async () => {
  const tui = await withTeam();
  tui.type(`/team${KEYS.enter}`);
  await tui.shows('messages 3/100 · turns 1/50 · minutes 0/120 · members 3/8');
  await tui.shows('✓ #1 task 1.\n  ● #2 task 2. · bisect\n  ○ #3 task 3. · waits for #2');
  await tui.shows('delivered  lead → bisect  mail 1.\n  queued     lead → bisect  mail 2.');
  await tui.shows('failed     lead → bisect  it has stopped · mail 3.');
  await tui.shows('esc close');
});

test('an idle member can be watched, messaged, stopped and taken over', async () => {
  const tui = await withTeam();
  tui.type(KEYS.ctrlO + KEYS.down + KEYS.enter);
  await tui.shows('Message review');
  tui.type(`again${KEYS.enter}${KEYS.ctrlX}${KEYS.ctrlT}`);
  const id = REVIEW.workId;
  await expect
    .poll(() => tui.sent)
    .toEqual([
      { type: 'watch-work', id },
      { type: 'message-work', id, text: 'again', messageId: expect.any(String) },
      { type: 'stop-work', id },
      { type: 'watch-work' },
      { type: 'slash', name: 'takeover', argument: id },
    ]);
});

test('long boards scroll from the first task, and long logs from the latest mail', async () => {
  const numbers = Array.from({ length: 30 }, (_, at) => at + 1);
  const tui = await withTeam(
    teamOf({ tasks: numbers.map((n) => task(n, 'pending')), mail: numbers.map((n) => mail(n, 'delivered')) }),
  );
  tui.type(KEYS.ctrlO + KEYS.tab + KEYS.pageDown);
  await tui.shows('5 above · 7 below\n  ○ #6  task 6.');
  tui.type(KEYS.tab + KEYS.up + KEYS.ctrlX);
  await tui.shows('11 above · 1 below\n  delivered  lead → bisect  mail 12.');
  expect(tui.sent).toEqual([]);
});

test('/team without a team says how to get one', async () => {
  const tui = await openTui();
  tui.type(`/team${KEYS.enter}`);
  await tui.shows('None yet. Ask for one');
});

test.each([
  [40, 15],
  [80, 24],
  [160, 45],
])('at %ix%i, long and hostile text stays inert and within its row', (columns, rows) => {
  const text = `\x1b[2J界\n`.repeat(100);
  const team = teamOf({
    members: SEVEN.map((each) => ({ ...each, name: text, activity: text, unread: 12 })),
    tasks: [task(1, 'claimed', { subject: text, owner: text })],
    mail: [mail(1, 'failed', { from: text, text, reason: text })],
  });
  for (const page of [undefined, 'team', 'tasks', 'mail']) {
    const frame = frameWith(
      { team },
      { columns, rows },
      { overlay: page && { type: 'work', page, offset: 0 } },
    );
    const drawn = frame.rows.filter((row) => row.includes('界'));
    expect(drawn.length).toBeGreaterThan(0);
    expect(Math.max(...drawn.map(widthOf))).toBeLessThanOrEqual(columns);
    expect(drawn.filter((row) => row.includes('\x1b[2J') || row.includes('\n'))).toEqual([]);
  }
});
