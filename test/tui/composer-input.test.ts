import { expect, test } from 'vitest';
import { KEYS, openTui } from './harness.ts';

const LOG = Array.from({ length: 50 }, (_, at) => `line ${at} $& end`).join('\n');
const LABEL = '[Pasted text #1, 50 lines]';
const paste = (text) => `\x1b[200~${text}\x1b[201~`;
const sends = (tui, ...texts) =>
  expect.poll(() => tui.sent.map(({ message }) => message?.text)).toEqual(texts);
const withPrompts = (...prompts) => openTui({ services: { loadPrompts: async () => prompts } });

test.each(['\r', '\r\n', '\x1b[13;1u'])(
  'a split paste with %j breaks is inserted, not sent',
  async (lineBreak) => {
    const tui = await openTui();
    for (const character of paste(`one${lineBreak}two`)) tui.type(character);
    await tui.shows('› one\n  two');
    expect(tui.sent).toEqual([]);
  },
);

test.each(['\x1b[13;2u', '\x1b[27;2;13~', '\n'])('%j starts a new line', async (key) => {
  const tui = await openTui();
  await tui.text();
  tui.type(`one${key}two${KEYS.enter}`);
  await sends(tui, 'one\ntwo');
});

test('two Downs and Enter in one read all act', async () => {
  const tui = await openTui({ services: { findPaths: async () => ['a.ts', 'b.ts', 'c d.ts'] } });
  tui.type('see @');
  await tui.shows('c d.ts');
  tui.type(KEYS.down + KEYS.down + KEYS.enter);
  await tui.shows('› see @"c d.ts"');
  expect(tui.sent).toEqual([]);
});

test('Enter sends a path that is typed out, and Esc closes the list but keeps the draft', async () => {
  const tui = await openTui({ services: { findPaths: async () => ['a.ts', 'other.ts'] } });
  tui.type('@a.ts');
  await tui.shows('other.ts');
  tui.type(`${KEYS.enter}ask @bob`);
  await expect.poll(tui.text).toMatch(/ask @bob[^]*other\.ts/);
  tui.type(KEYS.esc + KEYS.enter);
  await sends(tui, '@a.ts', 'ask @bob');
});

test('a large paste is collapsed, and whole when queued', async () => {
  const tui = await openTui();
  tui.emit({ type: 'status', status: { state: 'working' } });
  tui.type(`why ${paste(LOG)}?`);
  await tui.shows(`› why ${LABEL}?`);
  tui.type(KEYS.tab);
  await expect.poll(() => tui.sent).toMatchObject([{ message: { text: `why ${LOG}?`, when: 'after-run' } }]);
});

test.each(['\x16', paste(LOG)])('a collapsed paste can be opened (%#)', async (key) => {
  const tui = await openTui();
  tui.type(paste(LOG) + key);
  await tui.shows('line 49');
  expect(await tui.text()).not.toContain(LABEL);
});

test.each([
  ['Backspace', KEYS.backspace, 'a'],
  ['undo', `${KEYS.backspace}\x1f`, `a${LOG}`],
  ['Left', '\x1b[Db', `ab${LOG}`],
  ['cut and yank', '\x17b\x19', `ab${LOG}`],
])('%s takes a collapsed paste whole', async (_, keys, text) => {
  const tui = await openTui();
  tui.type(`a${paste(LOG)}${keys}${KEYS.enter}`);
  await sends(tui, text);
});

test('! runs a command, unless it is hidden in a collapsed paste', async () => {
  const tui = await openTui();
  tui.type(`!ls -l${KEYS.enter}${paste(`!${LOG}`)}${KEYS.enter}`);
  await expect
    .poll(() => tui.sent)
    .toMatchObject([{ type: 'slash', name: 'shell', argument: 'ls -l' }, { message: { text: ` !${LOG}` } }]);
});

test('Up passes over commands and tall prompts, and Down returns to the draft', async () => {
  const tui = await withPrompts('/help', 'two\nlines', 'oldest');
  tui.type(`mine${KEYS.up.repeat(4)}`);
  await tui.shows('› oldest');
  tui.type(KEYS.down.repeat(4) + KEYS.enter);
  await sends(tui, 'mine');
});

test('Ctrl+R finds a prompt by its words, and Esc gives the draft back', async () => {
  const tui = await withPrompts('fix the cart', 'test the cart', 'fix the mail');
  tui.type(`mine\x12cart${KEYS.esc}${KEYS.enter}\x12mail fix${KEYS.enter} now${KEYS.enter}`);
  await sends(tui, 'mine', 'fix the mail now');
});
