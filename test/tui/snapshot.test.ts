import { expect, test } from 'vitest';
import { EMPTY_VIEW, PROTOCOL_VERSION, reduceView } from '../../src/protocol/session-view.ts';
import { INFO, item, KEYS, openTui } from './harness.ts';

const SESSION = { type: 'session', info: { ...INFO, title: 'Vouchers' }, items: [], earlier: 0 };
const status = (state) => ({ type: 'status', status: { state } });
const delta = (text) => ({ type: 'delta', channel: 'text', text });
const user = (text, more = {}) => item({ type: 'user', text, ...more });
const reply = (text) => item({ type: 'assistant', text, calls: [] });
const snapshotAfter = (events) => ({
  type: 'snapshot',
  version: PROTOCOL_VERSION,
  view: [SESSION, ...events].reduce(reduceView, EMPTY_VIEW),
});
const ask = (choices) => ({
  type: 'question',
  question: { id: 'q', kind: 'approval', title: 'Allow bash?', choices },
});
const marks = async (tui) => (await tui.text()).match(/<\d+>/g)?.join('');

test('it starts from a session in mid-run, and follows on from there', async () => {
  const tui = await openTui({
    snapshot: snapshotAfter([
      user('<1>'),
      status('working'),
      delta('<2>\n\n<3> and'),
      { type: 'tool-start', call: { id: 'c', name: 'bash', args: {}, title: 'npm test' } },
      { type: 'tool-progress', callId: 'c', tail: '12 passed' },
      ask([
        { id: 'once', label: 'Yes' },
        { id: 'no', label: 'No' },
      ]),
    ]),
  });
  await tui.shows('Allow bash?');
  expect(await tui.text()).toMatch(
    /Attached to Vouchers[^]*<1>[^]*<2>[^]*<3> and[^]*Run npm test\n +12 passed/,
  );
  expect(await tui.text()).not.toContain('cut off');

  tui.type(KEYS.down + KEYS.enter);
  await expect
    .poll(() => tui.sent)
    .toEqual([{ type: 'answer', id: 'q', answer: { type: 'choice', id: 'no' } }]);
  await tui.shows('esc to interrupt');
  tui.emit(delta(' <4>'), reply('<2>\n\n<3> and <4>'));
  expect(await marks(tui)).toBe('<1><2><3><4>');
});

const RUN = [
  user('<1>'),
  status('working'),
  delta('<2>\n\n'),
  delta('<3>\n\n<4>'),
  reply('<2>\n\n<3>\n\n<4>'),
  user('<5>'),
  delta('<6>\n\n<7>'),
  delta(' <8>'),
  reply('<6>\n\n<7> <8>'),
  { type: 'run-end', outcome: 'failed', error: 'no credit <9>' },
  status('idle'),
];

test.each(RUN.map((_, at) => at))(
  'leaving after %i events and coming back at any time prints all once',
  async (left) => {
    for (let back = left; back <= RUN.length; back += 1) {
      const tui = await openTui();
      tui.emit(...RUN.slice(0, left), snapshotAfter(RUN.slice(0, back)), ...RUN.slice(back));
      await expect.poll(() => marks(tui), { message: `back at ${back}` }).toBe('<1><2><3><4><5><6><7><8><9>');
      expect(await tui.text()).not.toMatch(/cut off|Resumed/);
      tui.stdin.emit('end');
      await tui.exit;
    }
  },
);

test('a reply that was started again while away replaces the one on screen', async () => {
  const tui = await openTui();
  tui.emit(status('working'), delta('false start'));
  await tui.shows('false start');
  tui.emit(snapshotAfter([status('working'), delta('second try')]));
  await tui.shows('second try');
  expect(await tui.text()).not.toContain('false start');
});

test('more than a snapshot holds is counted', async () => {
  const tui = await openTui();
  const events = Array.from({ length: 70 }, (_, n) => user(`<${n}>`));
  tui.emit(...events.slice(0, 3), snapshotAfter(events));
  await tui.shows('<69>');
  expect(await tui.text()).toMatch(/<2>\s+. 7 entries not shown[^<]*<10>/);
});

test('a reconnect keeps a half-typed answer, and drops a question that was answered elsewhere', async () => {
  const tui = await openTui();
  const question = ask([
    { id: 'once', label: 'Yes' },
    { id: 'note', label: 'No, because', input: {} },
  ]);
  tui.emit(question);
  tui.type(`${KEYS.down}${KEYS.enter}too risky`);
  await tui.shows('too risky');
  tui.emit(snapshotAfter([structuredClone(question), user('<1>')]));
  await tui.shows('<1>');
  expect(await tui.text()).toContain('too risky');
  tui.emit(snapshotAfter([]));
  await expect.poll(tui.text).not.toContain('Allow bash?');
});

test('a message that arrived while away is no longer listed, and one that did not still is', async () => {
  const tui = await openTui();
  tui.emit(status('working'));
  tui.type(`<1>${KEYS.enter}<2>${KEYS.enter}`);
  await tui.shows('queued 2. <2>');
  tui.emit(snapshotAfter([status('working'), user('<1>', { id: tui.sent[0].message.id })]));
  await tui.shows('queued 1. <2>');
  expect(await marks(tui)).toBe('<1><2>');
});

test('a snapshot of another session is printed whole, under its name', async () => {
  const tui = await openTui();
  const first = user('<1>');
  tui.emit(
    first,
    snapshotAfter([{ ...SESSION, info: { ...INFO, id: 'other', title: 'Copy' } }, first, reply('<2>')]),
  );
  await expect.poll(tui.text).toMatch(/<1>[^]*Attached to Copy[^]*<1>[^]*<2>/);
});
