import { expect, test } from 'vitest';
import { endingOf, transition } from '../../src/agents/child-state.ts';

const after = (...inputs) => inputs.reduce(transition, { phase: 'off' });
const event = (fields) => ({ type: 'event', event: fields });
const assigned = { type: 'assigned', messageId: 'a' };
const started = { type: 'started', messageIds: ['a'] };
const ended = { type: 'ended', keepsProcess: false };
const idled = { type: 'ended', keepsProcess: true };
const takenOver = { type: 'taken-over' };
const handedBack = { type: 'handed-back' };

test.each([
  ['work waits for a process', [assigned], 'queued'],
  ['a member keeps its process', [assigned, started, idled], 'idle'],
  ['an idle member needs no new one', [assigned, started, idled, assigned], 'working'],
  ['a child that was stopped in the queue does not start', [assigned, ended, started], 'off'],
  ['nothing starts during a takeover', [takenOver, assigned, started], 'taken-over'],
  ['work that came during a takeover starts after it', [takenOver, assigned, handedBack], 'queued'],
  ['a stop does not end a takeover', [assigned, started, takenOver, ended], 'taken-over'],
  ['work that was stopped during one stays stopped', [assigned, takenOver, ended, handedBack], 'off'],
])('%s', (_, inputs, phase) => {
  expect(after(...inputs).phase).toBe(phase);
});

test('a message that crosses with the last answer keeps the child at work', () => {
  const idle = { type: 'status', status: { state: 'idle' } };
  const reply = event({ type: 'reply', text: 'one', parked: false });
  const answered = [assigned, started, event({ type: 'accepted', id: 'a' }), reply];
  const ending = (...more) => endingOf(after(...answered, ...more, event(idle)), idle, { owesAnswer: true });
  expect(ending()).toEqual({ state: 'done', text: 'one' });
  expect(ending({ type: 'assigned', messageId: 'b' })).toBeUndefined();
});
