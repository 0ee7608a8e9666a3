import type { PendingMessage } from '../../protocol/inbox.ts';
import { oneLine } from '../../protocol/text.ts';
import { waitingMessages } from '../state/selectors.ts';
import type { State } from '../state/store.ts';
import { fit, INDENT } from '../text/layout.ts';
import { theme } from '../theme.ts';

/** One row for each message that the model has yet to receive. */
export function waitingRows(state: State): string[] {
  return waitingMessages(state).map((message, at) => {
    const label = `${message.state === 'waiting' ? 'queued' : message.state} ${at + 1}. `;
    const timing = timingOf(message);
    const room = Math.max(1, state.size.columns - INDENT.length - label.length - timing.length);
    const paint = message.state === 'waiting' ? theme.dim : theme.warning;
    return (
      INDENT + paint(label) + fit(oneLine(message.title ?? message.text, room), room) + theme.dim(timing)
    );
  });
}

function timingOf({ state, when, dueAt }: PendingMessage): string {
  if (state === 'unconfirmed') return ' (may have arrived)';
  if (state === 'held') return '';
  if (dueAt !== undefined) return ` (at ${new Date(dueAt).toTimeString().slice(0, 5)})`;
  return when === 'after-run' ? ' (after this run)' : ' (next step)';
}
