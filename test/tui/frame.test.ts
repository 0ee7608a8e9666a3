import fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { PANELS } from '../../src/tui/layout.tsx';
import { FrameBuilder } from '../../src/tui/frame.ts';
import { draftOf } from '../../src/tui/input/draft.ts';
import { Composer } from '../../src/tui/panels/composer/index.ts';
import { Reply } from '../../src/tui/panels/reply/index.ts';
import { createTuiStore, reduce } from '../../src/tui/store.ts';

const many = (count, make) => Array.from({ length: count }, (_, n) => make(String(n)));

const tickInterval = (state) => new FrameBuilder(PANELS).frameOf(state).tick;

function stateAfter(size, events) {
  const start = createTuiStore(size).getState();
  return events.reduce((state, event) => reduce(state, event, 0), start);
}

test('the live region is shorter than any window and holds the cursor, however much is going on', () => {
  const count = fc.nat(40);
  const size = fc.record({
    columns: fc.integer({ min: 5, max: 250 }),
    rows: fc.integer({ min: 2, max: 60 }),
  });
  const kind = fc.constantFrom(undefined, 'approval', 'choice');
  fc.assert(
    fc.property(size, kind, count, count, count, (window, asked, busy, waiting, lines) => {
      const choices = many(waiting + 1, (id) => ({ id, label: id }));
      const question = { id: 'q', kind: asked, title: 'Sure?', body: 'b\n'.repeat(lines), choices };
      const state = stateAfter(window, [
        { type: 'status', status: { state: 'working' } },
        ...many(busy, (id) => ({ type: 'tool-start', call: { id, name: 'bash', args: {}, title: id } })),
        { type: 'tool-progress', callId: '0', tail: 'out\n'.repeat(lines) },
        { type: 'work', work: many(busy, (id) => ({ id, title: id, state: 'running', startedAt: 0 })) },
        {
          type: 'inbox',
          messages: many(waiting, (id) => ({ id, kind: 'user', text: id, state: 'waiting' })),
        },
        ...(asked ? [{ type: 'question', question }] : []),
      ]);
      const typed = {
        draft: draftOf('d\n'.repeat(lines)),
        replyTail: many(lines, String),
        picked: String(busy),
      };
      const { rows, cursor } = new FrameBuilder(PANELS).frameOf({ ...state, ...typed }, 0);
      expect(rows.length).toBeLessThan(window.rows);
      expect(rows.join('')).not.toContain('\n');
      if (asked !== 'choice') expect(rows[cursor.y]).toBeDefined();
    }),
    { numRuns: 300 },
  );
});

test('no timer runs once the run and its work have ended', () => {
  const size = { columns: 80, rows: 24 };
  const work = (state) => ({ type: 'work', work: [{ id: 'job-1', title: 'npm test', state }] });
  expect(tickInterval(stateAfter(size, [work('running')]))).toBe(1000);
  expect(tickInterval(stateAfter(size, [work('running'), work('done')]))).toBeUndefined();
});

test('a key draws only the composer, and a delta only the reply, however much else is shown', () => {
  const panels = PANELS.map((panel) => ({ ...panel, draw: vi.fn(panel.draw) }));
  const builder = new FrameBuilder(panels);
  const drawnFor = (state) => {
    for (const { draw } of panels) draw.mockClear();
    builder.frameOf(state, 0);
    return PANELS.filter((_, at) => panels[at].draw.mock.calls.length > 0);
  };
  const state = stateAfter({ columns: 80, rows: 24 }, [
    { type: 'status', status: { state: 'working' } },
    { type: 'tool-start', call: { id: 'c', name: 'bash', args: {}, title: 'npm test' } },
    { type: 'work', work: [{ id: 'job-1', title: 'serve', state: 'running', startedAt: 0 }] },
    { type: 'checklist', todos: [{ text: 'Fix it', status: 'pending' }] },
    { type: 'inbox', messages: [{ id: 'm', kind: 'user', text: 'later', state: 'waiting' }] },
  ]);
  expect(drawnFor(state).length).toBeGreaterThan(6);
  const typed = { ...state, draft: draftOf('a') };
  expect(drawnFor(typed)).toEqual([Composer.panel]);
  const streamed = reduce(typed, { type: 'delta', channel: 'text', text: 'Hi' }, 0);
  expect(drawnFor({ ...streamed, replyTail: ['Hi'] })).toEqual([Reply.panel]);
});

test('a row is cut to the width, and cut again when that changes', () => {
  const builder = new FrameBuilder([{ select: () => ({}), draw: () => ['abcdef', 'ab  '] }]);
  const rowsAt = (columns) => builder.frameOf({ size: { columns, rows: 24 } }).rows;
  expect(rowsAt(10)).toEqual(['abcdef', 'ab']);
  expect(rowsAt(4)).toEqual(['abc…', 'ab']);
});

test('the timer leaves out the time that a question was open', () => {
  const question = { id: 'q', kind: 'approval', title: 'Sure?', choices: [] };
  const state = [
    [1000, { type: 'status', status: { state: 'working' } }],
    [3000, { type: 'question', question }],
    [50_000, { type: 'question-closed', id: 'q' }],
  ].reduce((last, [now, event]) => reduce(last, event, now), stateAfter({ columns: 80, rows: 24 }, []));
  expect(new FrameBuilder(PANELS).frameOf(state, 51_000).rows.join('')).toContain('working · 3s');
});
