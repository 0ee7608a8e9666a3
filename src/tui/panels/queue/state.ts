import type { AgentEvent, EventOf } from '../../../protocol/event.ts';
import type { Message, PendingMessage } from '../../../protocol/inbox.ts';
import { emptyDraft, textOf } from '../../input/draft.ts';
import { prepended } from '../../input/field.ts';
import { opensSession, type TuiState } from '../../state.ts';
import { isComposing } from '../composer/state.ts';

interface Editing {
  original: string;
  /** The text last sent to the agent, which has yet to confirm it. */
  saved: string | undefined;
}

interface QueueState {
  /** Sent but not yet accepted: the only copy there is. */
  outbox: Message[];
  /** A message just sent to an idle agent, kept off the waiting list since it is about to be delivered. */
  justSent: string | undefined;
  /** The id of the selected waiting message. */
  picked: string | undefined;
  /** Present while the draft is a new text for that message. */
  editing: Editing | undefined;
}

declare module '../../state.ts' {
  interface TuiState extends QueueState {}
}

const NONE_PICKED = { picked: undefined, editing: undefined };

export const INITIAL_QUEUE: QueueState = { outbox: [], justSent: undefined, ...NONE_PICKED };

export function reduceQueue(state: TuiState, event: AgentEvent): Partial<TuiState> {
  switch (event.type) {
    case 'session':
      return NONE_PICKED;
    case 'snapshot': {
      const { inbox, items } = event.view;
      // The snapshot may stand for an `accepted` that never arrived.
      const stored = new Set([...inbox, ...items].map(({ id }) => id));
      const outbox = state.outbox.filter(({ id }) => !stored.has(id));
      return {
        outbox,
        ...(opensSession(state, event) ? NONE_PICKED : followInbox(state, inbox)),
      };
    }
    case 'accepted':
      return { outbox: state.outbox.filter(({ id }) => id !== event.id) };
    case 'rejected':
      return takeBack(state, event);
    case 'inbox':
      return followInbox(state, event.messages);
    default:
      return {};
  }
}

/** What a new inbox means for the message that is selected or being edited. Nothing typed is discarded. */
function followInbox({ picked, editing, draft }: TuiState, inbox: PendingMessage[]): Partial<TuiState> {
  const message = inbox.find(({ id }) => id === picked);
  if (!editing) return { picked: message?.id };

  const typed = textOf(draft).trimEnd();
  if (message)
    return typed === editing.saved && typed === message.text ? { ...NONE_PICKED, draft: emptyDraft } : {};
  if (typed === editing.original)
    return { ...NONE_PICKED, draft: emptyDraft, hint: 'That message has gone out.' };
  return { ...NONE_PICKED, hint: 'That message went out unedited. Enter sends your version as a new one.' };
}

/** Puts a refused message back in the composer, ahead of whatever was typed since. */
function takeBack(state: TuiState, { id }: EventOf<'rejected'>): Partial<TuiState> {
  const message = state.outbox.find((sent) => sent.id === id);
  if (!message) return {};
  return {
    outbox: state.outbox.filter((sent) => sent !== message),
    ...NONE_PICKED,
    draft: prepended(message.text, state.draft, '\n'),
  };
}

export function hasHeldMessages(state: TuiState): boolean {
  return state.view.inbox.some((message) => message.kind === 'user' && message.state !== 'waiting');
}

/** What the model has yet to receive, the user's own messages first. */
export function listedMessages({ view: { inbox }, outbox, justSent }: TuiState): PendingMessage[] {
  const unaccepted = outbox
    .filter(({ id }) => !inbox.some((message) => message.id === id))
    .map((message): PendingMessage => ({ ...message, state: 'waiting' }));
  const listed = inbox.concat(unaccepted).filter(({ id }) => id !== justSent);
  return listed.filter(({ kind }) => kind === 'user').concat(listed.filter(({ kind }) => kind !== 'user'));
}

/** A panel, or a question that the user called up, takes the keys from the list. */
export function pickedMessage(state: TuiState): PendingMessage | undefined {
  if (state.picked === undefined || !isComposing(state)) return undefined;
  return listedMessages(state).find(({ id }) => id === state.picked);
}
