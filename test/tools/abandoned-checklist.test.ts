import { expect, test } from 'vitest';
import { checklistFeature } from '../../src/tools/checklist.ts';

test('a checklist goes once a request has been answered without it, and not on an interrupt', () => {
  let todos = [{ text: 'Fix it', status: 'pending' }];
  const events = [];
  const feature = checklistFeature({
    slot: () => ({ get: () => todos, set: (value) => (todos = value) }),
    emit: (event) => events.push(event),
  });
  feature.observe({ type: 'run-end', outcome: 'done' });
  feature.observe({ type: 'item', item: { type: 'user' } });
  feature.observe({ type: 'run-end', outcome: 'interrupted' });
  expect(feature.recap()).toContain('Fix it');
  feature.observe({ type: 'run-end', outcome: 'done' });
  expect(events).toEqual([{ type: 'checklist', todos: [] }]);
  expect(feature.recap()).toBeUndefined();
});
