import { expect, test } from 'vitest';
import { INFO, item, openTui } from './harness.ts';

const delta = (text, channel = 'text') => ({ type: 'delta', channel, text });
const reply = (text, more = {}) => item({ type: 'assistant', text, calls: [], ...more });
const working = { type: 'status', status: { state: 'working' } };

test('200 streamed lines each reach the scrollback once, with no screen clear', async () => {
  const tui = await openTui();
  const lines = Array.from({ length: 200 }, (_, n) => `line-${n}-end`);
  const text = `Intro\n\n\`\`\`\n${lines.join('\n')}\n\`\`\`\n\nDone.`;
  tui.emit(working);
  for (const piece of text.match(/[^]{1,97}/g)) tui.emit(delta(piece), working);
  await tui.shows('Done.');
  tui.emit(reply(text));
  expect((await tui.text()).match(/Intro|line-\d+-end|Done\./g)).toEqual(['Intro', ...lines, 'Done.']);
  for (const clear of ['\x1b[2J', '\x1b[3J']) expect(tui.written).not.toContain(clear);
});

test('a streamed reply looks the same as one that arrives whole', async () => {
  const text = '# Plan\n\nFirst **this**.\n\n- one\n- two\n\nThe end.';
  const streamed = await openTui();
  for (const piece of text.slice(0, -3).match(/[^]{1,4}/g))
    streamed.emit(delta(piece), { type: 'work', work: [] });
  streamed.emit(reply(text));
  const whole = await openTui();
  whole.emit(reply(text));
  expect(await streamed.text()).toBe(await whole.text());
});

test('a failed attempt and reasoning leave nothing behind', async () => {
  const tui = await openTui();
  tui.emit(working, delta('secret plan', 'reasoning'));
  await tui.shows('thinking');
  tui.emit(delta('false start'));
  await tui.shows('false start');
  tui.emit({ type: 'delta-reset' }, delta('answer'), reply('answer'));
  expect(await tui.text()).not.toMatch(/false start|secret plan|thinking/);
  expect(await tui.count('answer')).toBe(1);
});

test('a running tool shows the inert end of its output until its item replaces it', async () => {
  const tui = await openTui();
  tui.emit({ type: 'tool-start', call: { id: 'c', name: 'bash', args: {}, title: 'npm test' } });
  tui.emit({ type: 'tool-progress', callId: 'c', tail: '\x1b[2J10%\r99%\n' });
  await tui.shows('Run npm test\n    99%');
  tui.emit(item({ type: 'tool', callId: 'c', name: 'bash', title: 'npm test', status: 'ok', output: '' }));
  expect(await tui.count('npm test')).toBe(1);
  expect(await tui.text()).not.toContain('99%');
});

test('a resumed session says how much of it is not shown', async () => {
  const tui = await openTui();
  const items = [item({ type: 'user', text: 'old question' }).item];
  tui.emit({ type: 'session', info: { ...INFO, title: 'Vouchers' }, items, earlier: 12 });
  expect(await tui.text()).toMatch(/Resumed Vouchers · 12 earlier entries not shown ─+\s+› old question/);
});

test('resizing leaves one composer and the transcript once', async () => {
  const tui = await openTui({ columns: 120 });
  tui.emit(...Array.from({ length: 30 }, (_, n) => reply(`kept-${n}.`)));
  tui.type('my draft');
  await tui.shows('my draft');
  for (const [columns, rows] of [
    [60, 24],
    [41, 12],
    [120, 24],
  ]) {
    await tui.resize(columns, rows);
    const text = await tui.text();
    expect(text.match(/─+/g)).toEqual(['─'.repeat(columns), '─'.repeat(columns)]);
    expect(text.match(/kept-\d+/g)).toHaveLength(30);
    expect(await tui.count('my draft')).toBe(1);
  }
});
