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
