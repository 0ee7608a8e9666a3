import { expect, test, vi } from 'vitest';
import { KEYS, openTui } from './harness.ts';

const choices = [
  { id: 'yes', label: 'Yes' },
  { id: 'no', label: 'No', input: { placeholder: 'Say why' } },
];
const ask = (fields) => ({
  type: 'question',
  question: { id: 'q', kind: 'approval', title: 'Run rm -r build?', choices, ...fields },
});
const answers = (tui) => tui.sent.filter(({ type }) => type === 'answer').map(({ answer }) => answer);

test('typing never answers an approval, even one that Enter was ready to answer', async () => {
  const tui = await openTui();
  tui.emit(ask({ from: 'baton#1' }));
  await tui.shows('baton#1: Run rm -r build?');
  await tui.shows('enter to confirm');
  tui.type(`yes 1${KEYS.enter}${KEYS.enter}`);
  await expect.poll(() => tui.sent).toMatchObject([{ type: 'send', message: { text: 'yes 1' } }]);
  await tui.shows('enter to confirm');
  tui.type(KEYS.enter);
  await expect.poll(() => answers(tui)).toEqual([{ type: 'choice', id: 'yes' }]);
});

test('choosing with the arrows answers at once and keeps the draft', async () => {
  const tui = await openTui();
  tui.type('half a thought');
  await tui.shows('half a thought');
  tui.emit(ask());
  tui.type(`${KEYS.down}${KEYS.enter}too risky${KEYS.enter}`);
  await expect.poll(() => answers(tui)).toEqual([{ type: 'choice', id: 'no', text: 'too risky' }]);
  await tui.shows('› half a thought');
});

test('one Enter too many does not answer the next approval', async () => {
  const tui = await openTui();
  tui.emit(ask(), ask({ id: 'second', title: 'Push?' }));
  await tui.shows('enter to confirm');
  tui.type(KEYS.enter + KEYS.enter);
  await tui.shows('Push?');
  expect(answers(tui)).toHaveLength(1);
});

test('a body taller than the window can be read to its end', async () => {
  const tui = await openTui();
  tui.emit(ask({ body: Array.from({ length: 40 }, (_, n) => `step ${n}`).join('\n') }));
  await tui.shows('of 40 · pgup/pgdn');
  tui.type(KEYS.pageDown.repeat(8));
  await tui.shows('step 39');
});

test('a short window shows every line of what is being approved, and that there are more', async () => {
  const tui = await openTui({ rows: 8 });
  tui.emit(ask({ body: Array.from({ length: 9 }, (_, n) => `step ${n}`).join('\n') }));
  await tui.shows('of 9');
  for (let n = 0; n < 9; n++) {
    await tui.shows(`step ${n}`);
    tui.type(KEYS.pageDown);
  }
});

test('a long list filters as you type, and Esc dismisses', async () => {
  const tui = await openTui();
  const models = Array.from({ length: 50 }, (_, n) => ({ id: `m${n}`, label: `model ${n}` }));
  tui.emit(ask({ kind: 'choice', choices: models }), ask({ id: 'other' }));
  tui.type(`42${KEYS.enter}${KEYS.esc}`);
  await expect.poll(() => answers(tui)).toEqual([{ type: 'choice', id: 'm42' }, { type: 'dismissed' }]);
});

test('a secret is never drawn', async () => {
  const tui = await openTui();
  tui.emit(ask({ kind: 'choice', choices: [{ id: 'key', label: 'Key', input: { secret: true } }] }));
  tui.type('hunter2');
  await tui.shows('•••••••');
  tui.type(KEYS.enter);
  await expect.poll(() => answers(tui)).toEqual([{ type: 'choice', id: 'key', text: 'hunter2' }]);
  expect(tui.written).not.toContain('hunter2');
});

test('a digit only selects in an approval, however long it stands, and Enter confirms', async () => {
  const tui = await openTui();
  tui.emit(ask());
  await tui.shows('enter to confirm');
  vi.useFakeTimers({ toFake: ['setTimeout'], shouldAdvanceTime: true });
  try {
    tui.type('1');
    await tui.shows('\n› 1\n');
    await vi.advanceTimersByTimeAsync(60_000);
  } finally {
    vi.useRealTimers();
  }
  expect(answers(tui)).toEqual([]);
  tui.type(KEYS.enter);
  await expect.poll(() => answers(tui)).toEqual([{ type: 'choice', id: 'yes' }]);
  await tui.shows('Ask anything');
});

test('a message that starts with a digit neither answers an approval nor moves its selection', async () => {
  const tui = await openTui();
  tui.emit(ask());
  await tui.shows('enter to confirm');
  tui.type(`6${KEYS.backspace}`);
  await tui.shows('enter to confirm');
  tui.type(`6\x05 more things${KEYS.enter}`);
  await expect.poll(() => tui.sent).toMatchObject([{ type: 'send', message: { text: '6 more things' } }]);
  await tui.shows('› 1. Yes');
});

test('a digit picks from a short list', async () => {
  const tui = await openTui();
  tui.emit(ask({ kind: 'choice' }));
  await tui.shows('2. No');
  tui.type('2');
  await tui.shows('Say why');
});

test('an answer keeps its digit when others are not on offer', async () => {
  const tui = await openTui();
  tui.emit(ask({ choices: ['once', 'turn', 'no'].map((id) => ({ id, label: id })) }));
  await tui.shows('1. once\n  4. turn\n  6. no');
  await tui.shows('enter to confirm');
  tui.type('6');
  await tui.shows('› 6. no');
  tui.type(KEYS.enter);
  await expect.poll(() => answers(tui)).toEqual([{ type: 'choice', id: 'no' }]);
});

test.each([
  ['list', choices],
  ['text prompt', [choices[1]]],
])('a %s that appears in mid-sentence takes none of its keys', async (_, offered) => {
  const tui = await openTui();
  tui.type('the size is ');
  await tui.shows('the size is');
  tui.emit(ask({ kind: 'choice', choices: offered }));
  tui.type(`1${KEYS.enter}`);
  await expect.poll(() => tui.sent).toMatchObject([{ type: 'send', message: { text: 'the size is 1' } }]);
});

test('keys meant for the waiting messages go on reaching them', async () => {
  const tui = await openTui();
  const messages = ['a', 'b'].map((id) => ({
    id,
    kind: 'user',
    text: id,
    when: 'after-run',
    state: 'waiting',
  }));
  tui.emit({ type: 'inbox', messages }, ask());
  await tui.shows('enter to confirm');
  tui.type(`${KEYS.up}${KEYS.up}${KEYS.down}${KEYS.enter}!${KEYS.enter}`);
  await expect.poll(() => tui.sent).toEqual([{ type: 'edit', id: 'b', text: 'b!' }]);
});

test('a long diff gets most of the rows, leaves every choice in sight, and opens in the pager', async () => {
  const tui = await openTui();
  const offered = ['once', 'session', 'saved', 'turn', 'no', 'note'].map((id) => ({ id, label: id }));
  tui.emit(ask({ diff: `@@ -0,0 +1,40 @@\n${'+added\n'.repeat(40)}`, choices: offered }));
  await tui.shows('or a digit to choose');
  await tui.shows('6. no   7. note');
  expect(await tui.count('+ added')).toBeGreaterThan(15);
  tui.type('\x13');
  await tui.shows('1–22 of 41');
});

test('the keys say when a digit is part of the message', async () => {
  const tui = await openTui();
  tui.emit(ask());
  tui.type('wait');
  await tui.shows('digits go to your message');
});

test('the next step of a form takes typed text, where an unasked question would not', async () => {
  const tui = await openTui();
  const prompt = [{ id: 'text', label: 'Type it', input: {} }];
  tui.emit(ask({ kind: 'choice', from: 'baton#1', followsUp: true, title: 'Name?', choices: prompt }));
  await tui.shows('Name?');
  tui.type(`Ada${KEYS.enter}`);
  await expect.poll(() => answers(tui)).toEqual([{ type: 'choice', id: 'text', text: 'Ada' }]);
});
