import fc from 'fast-check';
import { expect, test } from 'vitest';
import { draftOf } from '../../src/tui/input/draft.ts';
import { reduce } from '../../src/tui/state/reduce.ts';
import { createTuiStore } from '../../src/tui/state/store.ts';
import { tickInterval } from '../../src/tui/views/activity.ts';
import { composeFrame } from '../../src/tui/views/frame.ts';

const many = (count, make) => Array.from({ length: count }, (_, n) => make(String(n)));

function stateAfter(size, events) {
  const start = createTuiStore(size).getState();
  return events.reduce((state, event) => ({ ...state, ...reduce(state, event, 0) }), start);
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
      const { rows, cursor } = composeFrame({ ...state, ...typed }, 0);
      expect(rows.length).toBeLessThan(window.rows);
      expect(rows.join('')).not.toContain('\n');
      if (asked !== 'choice') expect(rows[cursor.y]).toBeDefined();
    }),
    { numRuns: 300 },
  );
});

test('no timer runs once the run and its work have ended', () => {
  const size = { columns: 80, rows: 24 };
  const work = (state) => ({ type: 'work', work: [{ id: 'job-1', state }] });
  expect(tickInterval(stateAfter(size, [work('running')]))).toBe(1000);
  expect(tickInterval(stateAfter(size, [work('running'), work('done')]))).toBeUndefined();
});
