import type { PendingMessage } from '../../../protocol/inbox.ts';
import { oneLine } from '../../../system/text.ts';
import { definePanel } from '../../define-panel.tsx';
import { listShare, type Space } from '../../panel.ts';
import { isRunning } from '../../state.ts';
import { fit, INDENT } from '../../text/layout.ts';
import { dotted, firstRows, NARROW, scrolled } from '../../text/rows.ts';
import { duration } from '../../text/units.ts';
import { glyphs, theme } from '../../theme.ts';
import { QUEUE_BINDINGS } from './keys.ts';
import { INITIAL_QUEUE, listedMessages, reduceQueue } from './state.ts';

const LABELS = { notice: 'notice', mail: 'mail', wakeup: 'wake-up' };

interface Props {
  messages: PendingMessage[];
  picked: string | undefined;
  isEditing: boolean;
  isIdle: boolean;
}

export const Queue = definePanel<Props>({
  priority: 'medium',
  initial: INITIAL_QUEUE,
  reduce: reduceQueue,
  keys: { layer: 'list', bindings: QUEUE_BINDINGS },
  select: (state) => ({
    messages: listedMessages(state),
    picked: state.picked,
    isEditing: state.editing !== undefined,
    isIdle: !isRunning(state),
  }),
  tick: ({ messages }) => (messages.some(({ dueAt }) => dueAt !== undefined) ? 1000 : undefined),
  draw: (props, space) => queueRows(props, listShare(space.spare), space),
});

/** The messages that the model has yet to receive, in at most `limit` rows that include the selected one. */
function queueRows(props: Props, limit: number, space: Space): string[] {
  const { messages } = props;
  const picked = messages.findIndex(({ id }) => id === props.picked);
  const draw = (message: PendingMessage): string =>
    rowOf(props, message, messages.indexOf(message) + 1, space);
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

function rowOf(props: Props, message: PendingMessage, place: number, space: Space): string {
  const isPicked = message.id === props.picked;
  const state = message.state === 'waiting' ? 'queued' : message.state;
  const label = message.kind === 'user' ? `${state} ${place}. ` : `${LABELS[message.kind]}: `;
  const timing = isPicked && props.isEditing ? 'editing' : timingOf(props, message, space);
  const note = timing && ` (${timing})`;
  const room = Math.max(1, space.width - INDENT.length - label.length - note.length);
  const text = fit(oneLine(message.title ?? message.text, room), room);
  if (isPicked) return theme.accent(`${glyphs.prompt} ${label}${text}`) + theme.dim(note);
  const paint = message.kind === 'user' && message.state !== 'waiting' ? theme.warning : theme.dim;
  return INDENT + paint(label) + text + theme.dim(note);
}

function timingOf(props: Props, message: PendingMessage, space: Space): string {
  const { kind, when, dueAt = 0 } = message;
  if (message.state === 'unconfirmed') return 'may have arrived';
  if (dueAt > space.now) return `in ${duration(dueAt - space.now)}`;
  if (kind !== 'user' && props.isIdle) return 'with your next message';
  if (kind === 'user' && message.state === 'held') return '';
  if (space.width < NARROW) return when === 'after-run' ? 'later' : 'next';
  return when === 'after-run' ? 'after this run' : 'next step';
}
