import { expect, test } from 'vitest';
import { EMPTY_VIEW } from '../../src/protocol/session-view.ts';
import { placeOf } from '../../src/tui/panels/dashboard/list.ts';
import { peekRows } from '../../src/tui/panels/dashboard/peek.ts';
import { INFO, item, KEYS, openTui, startTui } from './harness.ts';

const CTRL_L = '\x0c';
const APPROVAL = {
  id: 'q',
  kind: 'approval',
  title: 'Run this command?',
  body: 'npm test',
  choices: [
    { id: 'once', label: 'Yes' },
    { id: 'no', label: 'No' },
  ],
};
const working = { type: 'status', status: { state: 'working' } };
const live = (id, fields = {}) => ({
  id,
  title: `task ${id}`,
  agent: 'baton',
  workspace: '/shop',
  state: 'working',
  activity: 'thinking',
  updatedAt: Date.now(),
  ...fields,
});
const snapshotOf = (id, view = {}) => ({
  type: 'snapshot',
  version: 1,
  view: { ...EMPTY_VIEW, info: { ...INFO, id }, ...view },
});

/** Other sessions, played by the test. */
function others(list, views = {}, refusal = undefined) {
  const world = { links: [], publish: undefined, sent: () => world.links.flatMap(({ sent }) => sent) };
  world.sessions = {
    machines: async () => ['box'],
    watch(onChange) {
      (world.publish = onChange)(list);
      return () => {};
    },
    link(target, emit) {
      const link = { target, emit, sent: [], left: undefined };
      world.links.push(link);
      emit(snapshotOf(target.flags.resume, views[target.flags.resume]));
      return {
        send(command) {
          link.sent.push(command);
          if (refusal) emit({ type: 'rejected', id: command.message.id, reason: refusal });
        },
        async leave(how) {
          link.left = how;
          return { running: true, notes: '', unsent: [] };
        },
      };
    },
  };
  return world;
}

async function openDashboard(world, shown) {
  const tui = startTui({ sessions: world.sessions, options: { startsInDashboard: true } });
  await tui.shows(shown);
  return tui;
}

const asking = (question = APPROVAL) =>
  others([live('a', { state: 'needs-you' }), live('b')], { a: { questions: [question] } });

test('alone, it joins no session, fits 50 in the window, and Esc quits', async () => {
  const world = others(Array.from({ length: 50 }, (_, at) => live(`s${at}`)));
  const tui = await openDashboard(world, '50 working');
  tui.type(KEYS.down.repeat(49));
  await tui.shows('50/50');
  expect(await tui.text()).toMatch(/› ◐ working +baton +task s49/);
  expect((await tui.text()).split('\n').length).toBeLessThan(24);
  tui.type(KEYS.esc);
  expect(await tui.exit).toBe(0);
  expect(tui.targets).toEqual([]);
  expect(world.links.every(({ left }) => left === 'detach')).toBe(true);
});

test('an approval is not answered by an early Enter, a digit, typed words or Esc', async () => {
  const world = asking();
  const tui = await openDashboard(world, 'space answer');
  tui.type(` ${KEYS.enter}`);
  await tui.shows('enter to confirm');
  tui.type(`do not${KEYS.enter}${KEYS.esc}`);
  await tui.shows('space answer');
  tui.type(' ');
  await tui.shows('enter to confirm');
  tui.type('6');
  await tui.shows('› 6. No');
  expect(world.sent()).toEqual([]);
  tui.type(KEYS.enter);
  await expect.poll(world.sent).toEqual([{ type: 'answer', id: 'q', answer: { type: 'choice', id: 'no' } }]);
});

test('a long command can be read to its end, and closes when it is answered elsewhere', async () => {
  const body = Array.from({ length: 40 }, (_, at) => `echo line${at}`).join('\n');
  const world = asking({ ...APPROVAL, body });
  const tui = await openDashboard(world, 'space answer');
  tui.type(` ${KEYS.pageDown.repeat(8)}`);
  await tui.shows('echo line39');
  world.links[0].emit({ type: 'question-closed', id: 'q' });
  await tui.shows('That question has closed');
});

test('a reply goes to the selected session though the list changes order, and is kept if refused', async () => {
  const world = others([live('a'), live('b')], {}, 'The disk is full.');
  const tui = await openDashboard(world, 'space reply');
  tui.type(' ');
  await tui.shows('Message "task a"');
  world.publish([live('b', { state: 'needs-you' }), live('a')]);
  tui.type(`use tabs${KEYS.enter}`);
  await tui.shows('The disk is full.');
  expect(world.links.find(({ sent }) => sent.length > 0).target).toMatchObject({
    flags: { resume: 'a' },
    continuesRun: true,
  });
  tui.type(' ');
  await tui.shows('› use tabs');
});

test('a machine that cannot be reached is named until it answers', async () => {
  const world = others([live('a')]);
  const tui = await openDashboard(world, 'task a');
  world.publish([live('a')], ['box did not answer.']);
  await tui.shows('box did not answer.');
  world.publish([live('a'), live('b', { machine: 'box' })], []);
  await tui.shows('task b');
  expect(await tui.text()).not.toContain('did not answer');
});

test('stopping takes a second press, and the session stays listed as ended', async () => {
  const world = others([live('a')]);
  const tui = await openDashboard(world, 'task a');
  const stopped = () => world.links.filter(({ left }) => left === 'stop').length;
  tui.type(KEYS.ctrlX);
  await tui.shows('Stop "task a"');
  expect(stopped()).toBe(0);
  tui.type(KEYS.ctrlX);
  await expect.poll(stopped).toBe(1);
  world.publish([]);
  await tui.shows('1 ended');
});

test('a new session starts in the background with the agent, worktree and machine chosen', async () => {
  const world = others([]);
  const tui = await openDashboard(world, 'No session is live');
  tui.type('n');
  await tui.shows('shift+tab machine');
  tui.type(`port it${KEYS.tab}${KEYS.ctrlT}${KEYS.shiftTab}${KEYS.enter}`);
  await tui.shows('Started.');
  expect(world.links).toMatchObject([
    {
      target: { flags: { agent: 'claude', worktree: true }, machine: 'box' },
      sent: [{ message: { text: 'port it' } }],
      left: 'detach',
    },
  ]);
});

test('a session that cannot be opened leads back to the list', async () => {
  const tui = await openTui({ sessions: others([live('a', { machine: 'box' })]).sessions });
  tui.type(CTRL_L);
  await tui.shows('box:shop');
  tui.type(KEYS.enter);
  await expect.poll(() => tui.targets[1]).toMatchObject({ flags: { resume: 'a' }, machine: 'box' });
  tui.emit({ type: 'closed', reason: 'failed', error: 'box cannot be reached.' });
  await tui.shows('esc quit');
  await tui.shows('box cannot be reached.');
});

test('the start, the status line and the title tell of other sessions, and the title is given back', async () => {
  const cutOff = async () => [live('deadbeef-1', { title: 'old work' })];
  const tui = await openTui({ sessions: { ...asking().sessions, cutOff } });
  await tui.shows('2 other sessions are live');
  await tui.shows('"old work" was cut off. /resume deadbeef');
  await tui.shows('1 session needs you (ctrl+l)');
  expect(tui.written).toContain('\x1b[22;2t\x1b]2;● 1 session needs you');
  tui.type(`/quit${KEYS.enter}`);
  await tui.exit;
  expect(tui.written).toContain('\x1b[23;2t');
});

test.each([
  ['1', 'detach', true, 'baton attach s'],
  ['2', 'stop', false, 'baton --resume s'],
])('quitting at work asks, and choice %s is to %s', async (digit, how, running, command) => {
  const tui = await openTui();
  tui.departure = { running, notes: 'Left running: vite', unsent: ['one more'] };
  tui.emit(item({ type: 'user', text: 'go' }), working);
  tui.type(`/quit${KEYS.enter}`);
  await tui.shows('still at work');
  tui.type(digit);
  await tui.exit;
  expect(tui).toMatchObject({ left: how, sent: [] });
  expect(await tui.text()).toMatch(new RegExp(`Left running: vite\nNot sent: one more\n.*${command}$`));
});

test('a lost host leaves the composer in use, and a stop from elsewhere leaves with the draft', async () => {
  const tui = await openTui();
  tui.departure = { running: false, notes: '', unsent: [] };
  tui.emit(working, { type: 'question', question: APPROVAL });
  tui.emit({ type: 'closed', reason: 'failed', error: 'It ended unexpectedly.' });
  tui.type('half a thought');
  await tui.shows('› half a thought');
  expect(await tui.text()).toContain('It ended unexpectedly.');
  expect(await tui.text()).not.toContain('npm test');
  tui.emit({ type: 'closed', reason: 'stopped' });
  expect(await tui.exit).toBe(0);
  await tui.shows('stopped from elsewhere.\nNot sent: half a thought');
});

test('joining a run shows how long it has gone on, and a reconnect watches the same work again', async () => {
  const items = [item({ type: 'user', text: 'go', at: Date.now() - 600_000 }).item];
  const work = [{ id: 'job-1', kind: 'job', title: 'build', state: 'running', startedAt: Date.now() }];
  const snapshot = snapshotOf('s', { items, work, status: working.status });
  const tui = await openTui({ snapshot });
  await tui.shows('working · 10m');
  tui.type(`${KEYS.ctrlO}${KEYS.enter}`);
  await expect.poll(() => tui.sent).toEqual([{ type: 'watch-work', id: 'job-1' }]);
  tui.emit(snapshot);
  expect(tui.sent[1]).toEqual({ type: 'watch-work', id: 'job-1' });
});

test('a worktree is named once, after its project', () => {
  expect(placeOf(live('a', { workspace: '/trees/shop-team-a', worktree: 'team/a' }))).toBe('shop (team/a)');
});

test('answers that do not fit in the preview make way for the plain yes and no', () => {
  const choices = APPROVAL.choices.toSpliced(1, 0, { id: 'saved', label: 'Yes, always in this folder' });
  const view = { ...EMPTY_VIEW, questions: [{ ...APPROVAL, choices }] };
  expect(peekRows(live('a'), view, 30, 5).at(-1)).toContain('Yes · No');
});
