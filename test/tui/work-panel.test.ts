import { expect, test } from 'vitest';
import { item, KEYS, openTui } from './harness.ts';

const work = (id, kind, state) => ({ id, kind, state, title: `about ${id}`, startedAt: Date.now() });
const AGENT = work('baton#1', 'agent', 'running');
const JOB = work('job-1', 'job', 'running');
const log = (lines) => ({
  type: 'work-view',
  id: 'job-1',
  view: { items: [], text: Array.from({ length: lines }, (_, n) => `\x1b[2Jline ${n + 1}.\n`).join('') },
});

async function withPanel(...all) {
  const tui = await openTui();
  tui.emit({ type: 'work', work: all });
  tui.type(`my draft${KEYS.ctrlO}`);
  await tui.shows('Agents and jobs');
  return tui;
}

test('queued and ended work is listed, and the selection stays put when the order changes', async () => {
  const queued = work('baton#2', 'agent', 'queued');
  const tui = await withPanel(AGENT, queued, JOB);
  tui.type(KEYS.down);
  await tui.shows('› baton#2  queued');
  tui.emit({ type: 'work', work: [{ ...AGENT, state: 'done' }, queued, JOB] });
  await tui.shows('baton#1  done');
  tui.type(KEYS.ctrlX + KEYS.esc);
  await tui.shows('› my draft');
  expect(tui.sent).toEqual([{ type: 'stop-work', id: 'baton#2' }]);
});

test('an agent can be watched and messaged', async () => {
  const tui = await withPanel(AGENT);
  tui.type(KEYS.enter);
  await tui.shows('Message baton#1');
  const items = [item({ type: 'user', text: 'Audit it' }).item];
  tui.emit({ type: 'work-view', id: 'baton#1', view: { items, text: 'So **far**' } });
  await tui.shows('› Audit it\n  So far');
  tui.type(`hurry${KEYS.enter}${KEYS.ctrlO}`);
  await tui.shows('› my draft');
  expect(tui.sent).toEqual([
    { type: 'watch-work', id: 'baton#1' },
    { type: 'message-work', id: 'baton#1', text: 'hurry', messageId: expect.any(String) },
    { type: 'watch-work' },
  ]);
  expect(await tui.text()).not.toContain('Audit it');
});

test('a log follows its end, inertly, and stands still while scrolled back', async () => {
  const tui = await withPanel(JOB);
  tui.type(KEYS.enter);
  await tui.shows('No output');
  tui.emit(log(100));
  await tui.shows('line 100.');
  tui.type(KEYS.pageUp);
  await tui.shows('11 lines below');
  tui.emit(log(200));
  expect(await tui.text()).toMatch(/line 89\.\n─/);
  tui.type(KEYS.pageDown);
  await tui.shows('line 200.');
  expect(tui.written).not.toContain('\x1b[2J');
});

test('an empty panel does not send the draft behind it, and says who is asking', async () => {
  const tui = await withPanel();
  const choices = [{ id: 'yes', label: 'Yes' }];
  tui.emit({
    type: 'question',
    question: { id: 'q', kind: 'approval', from: 'baton#1', title: 'Run?', choices },
  });
  await tui.shows('baton#1 is asking');
  tui.type(KEYS.enter + KEYS.ctrlO);
  await tui.shows('baton#1: Run?');
  expect(tui.sent).toEqual([]);
});

test.each(['bash', 'agent_spawn'])('Ctrl+B is offered as soon as %s runs', async (name) => {
  const tui = await openTui();
  const start = (tool) => ({ type: 'tool-start', call: { id: tool, name: tool, args: {}, title: 'it' } });
  tui.emit({ type: 'status', status: { state: 'working' } }, start('read'));
  expect(await tui.text()).not.toContain('ctrl+b');
  tui.emit(start(name));
  await tui.shows('ctrl+b to background');
  tui.type(KEYS.ctrlB);
  await expect.poll(() => tui.sent).toEqual([{ type: 'background' }]);
});

test('text for an agent outlasts closing the panel, and comes back when refused', async () => {
  const tui = await withPanel(AGENT);
  tui.type(`${KEYS.enter}hurry${KEYS.ctrlO}`);
  await tui.shows('› my draft');
  tui.type(KEYS.ctrlO + KEYS.enter + KEYS.enter);
  await tui.shows('Message baton#1');
  expect(tui.sent.at(-1)).toMatchObject({ type: 'message-work', text: 'hurry' });
  tui.emit({ type: 'rejected', id: tui.sent.at(-1).messageId, reason: 'The disk is full.' });
  await tui.shows('Not sent: The disk is full.');
  await tui.shows('hurry');
});

test.each([
  [
    'reads it',
    {
      type: 'work-view',
      id: AGENT.id,
      view: { items: [item({ type: 'user', text: 'hurry' }).item], text: '' },
    },
  ],
  ['ends', { type: 'work', work: [{ ...AGENT, state: 'done' }] }],
])('a message is marked as sent until the agent %s', async (_, event) => {
  const tui = await withPanel(AGENT);
  tui.type(`${KEYS.enter}hurry${KEYS.enter}`);
  await expect.poll(tui.text).toMatch(/Sent\.[^]*esc go back$/);
  tui.emit(event);
  await expect.poll(tui.text).not.toContain('Sent.');
});
