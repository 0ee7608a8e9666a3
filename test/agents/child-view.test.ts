import { expect, test } from 'vitest';
import { ChildView } from '../../src/agents/child-view.ts';
import { pendingMessageSchema } from '../../src/protocol/inbox.ts';

test('a message shows as unread until it is in the transcript', () => {
  const child = new ChildView();
  const message = pendingMessageSchema.parse({ id: 'm', text: 'also this', state: 'waiting' });
  child.apply({ type: 'inbox', messages: [message] });
  expect(child.view.items).toMatchObject([{ type: 'info', text: 'Not read yet: also this' }]);
  child.apply({ type: 'item', item: { type: 'user', id: 'm', at: 0, text: 'also this' } });
  expect(child.view.items).toMatchObject([{ type: 'user', text: 'also this' }]);
});

test('a child waits for an answer only while one of its questions is open', () => {
  const view = new ChildView();
  const activities = [
    { type: 'tool-start', call: { id: 'c', name: 'bash', title: 'npm test' } },
    { type: 'question', question: { id: 'a' } },
    { type: 'question', question: { id: 'b' } },
    { type: 'question-closed', id: 'a' },
    { type: 'question-closed', id: 'b' },
  ].map((event) => {
    view.apply(event);
    return view.activityAfter(event);
  });
  expect(activities).toEqual(['bash npm test', ...Array(3).fill('waiting for your answer'), 'bash npm test']);
});
