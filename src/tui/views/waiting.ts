import type { PendingMessage } from '../../protocol/inbox.ts';
import { oneLine } from '../../system/text.ts';
import { isRunning, listedMessages } from '../state/selectors.ts';
import type { State } from '../state/store.ts';
import { fit, INDENT } from '../text/layout.ts';
import { glyphs, theme } from '../theme.ts';
import { dotted, firstRows, NARROW, scrolled } from './rows.ts';
import { duration } from './time.ts';

const LABELS = { notice: 'notice', mail: 'mail', wakeup: 'wake-up' };

/** The messages that the model has yet to receive, in at most `limit` rows that include the selected one. */
export function waitingRows(state: State, limit: number, now: number): string[] {
  const messages = listedMessages(state);
  const picked = messages.findIndex(({ id }) => id === state.picked);
  const draw = (message: PendingMessage): string => rowOf(state, message, messages.indexOf(message) + 1, now);
  // Only the rows on screen are laid out, however long the queue.
  if (picked < 0 || messages.length <= limit || limit < 1)
    return firstRows(
      messages.map((message, at) => (at < limit ? draw(message) : '')),
      limit,
    );

  const shown = scrolled(messages, picked, limit - 1);
  const above = picked - shown.findIndex(({ isSelected }) => isSelected);
  const below = messages.length - above - shown.length;
  const rest = dotted(above > 0 && `${above} above`, below > 0 && `${below} below`);
  return [...shown.map(({ entry }) => draw(entry)), theme.dim(`${INDENT}… ${rest}`)].slice(0, limit);
}

function rowOf(state: State, message: PendingMessage, place: number, now: number): string {
  const isPicked = message.id === state.picked;
  const standing = message.state === 'waiting' ? 'queued' : message.state;
  const label = message.kind === 'user' ? `${standing} ${place}. ` : `${LABELS[message.kind]}: `;
  const timing = isPicked && state.editing ? 'editing' : timingOf(state, message, now);
  const note = timing && ` (${timing})`;
  const room = Math.max(1, state.size.columns - INDENT.length - label.length - note.length);
  const text = fit(oneLine(message.title ?? message.text, room), room);
  if (isPicked) return theme.accent(`${glyphs.prompt} ${label}${text}`) + theme.dim(note);
  const paint = message.kind === 'user' && message.state !== 'waiting' ? theme.warning : theme.dim;
  return INDENT + paint(label) + text + theme.dim(note);
}

function timingOf(state: State, message: PendingMessage, now: number): string {
  const { kind, when, dueAt = 0 } = message;
  if (message.state === 'unconfirmed') return 'may have arrived';
  if (dueAt > now) return `in ${duration(dueAt - now)}`;
  if (kind !== 'user' && !isRunning(state)) return 'with your next message';
  if (kind === 'user' && message.state === 'held') return '';
  if (state.size.columns < NARROW) return when === 'after-run' ? 'later' : 'next';
  return when === 'after-run' ? 'after this run' : 'next step';
}
