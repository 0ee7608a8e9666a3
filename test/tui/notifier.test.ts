import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { notification, Notifier } from '../../src/tui/notifier.ts';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

function working() {
  const said = [];
  const notifier = new Notifier((text) => said.push(text));
  notifier.hear({ type: 'status', status: { state: 'working' } });
  return { said, notifier };
}

test.each([
  [20_000, 'done', ['Finished']],
  [20_000, 'interrupted', []],
  [2000, 'done', []],
])('a run of %i ms that ends %s', (ms, outcome, expected) => {
  const { said, notifier } = working();
  vi.advanceTimersByTime(ms);
  notifier.hear({ type: 'run-end', outcome });
  expect(said).toEqual(expected);
});

test('only a question left unanswered calls the user', () => {
  const { said, notifier } = working();
  for (const id of ['a', 'b'])
    notifier.hear({ type: 'question', question: { id, kind: 'approval', title: id } });
  notifier.hear({ type: 'question-closed', id: 'a' });
  vi.runAllTimers();
  expect(said).toEqual(['Needs an answer: b']);
});

test('the terminal and the setting choose the form, and the text cannot end the sequence', () => {
  const iterm = { TERM_PROGRAM: 'iTerm.app' };
  expect(notification('a\x07;b', 'auto', iterm)).toBe('\x1b]9;baton: a,b\x07');
  expect(notification('a', 'auto', { TERM: 'foot' })).toBe('\x1b]777;notify;baton;a\x07');
  expect(notification('a', 'auto', { ...iterm, TMUX: '1' })).toBe('\x07');
  expect(notification('a', 'off', iterm)).toBe('');
});
