import { expect, test } from 'vitest';
import { item, openTui } from './harness.ts';

const checklist = (done) => ({
  type: 'checklist',
  todos: Array.from({ length: 30 }, (_, n) => ({
    text: `step ${n}`,
    status: n < done ? 'completed' : n === done ? 'in_progress' : 'pending',
  })),
});

test('a long checklist shows the current step, shrinks between runs and goes when done', async () => {
  const tui = await openTui();
  tui.emit({ type: 'status', status: { state: 'working' } }, checklist(20));
  await tui.shows('✓ step 19\n    ● step 20\n    ○ step 21');
  expect(await tui.count('step')).toBe(5);
  tui.emit({ type: 'status', status: { state: 'idle' } });
  await tui.shows('checklist 20/30 done · step 20');
  tui.emit(checklist(30));
  await expect.poll(tui.text).not.toContain('checklist');
});

test('an update prints no line, unless it failed', async () => {
  const tui = await openTui();
  const update = (status, title) => item({ type: 'tool', name: 'todo_write', status, title, output: '' });
  tui.emit(update('ok', 'first'), update('error', 'second'));
  await tui.shows('Update checklist second');
  expect(await tui.count('first')).toBe(0);
});
