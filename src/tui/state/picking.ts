import type { PendingMessage } from '../../protocol/inbox.ts';
import { emptyDraft, textOf } from '../input/draft.ts';
import type { State } from './store.ts';

/** What a new inbox means for the message that is selected or being edited. Nothing typed is discarded. */
export function followInbox({ picked, editing, draft }: State, inbox: PendingMessage[]): Partial<State> {
  const message = inbox.find(({ id }) => id === picked);
  if (!editing) return { picked: message?.id };

  const typed = textOf(draft).trimEnd();
  const ended = { picked: undefined, editing: undefined };
  if (message)
    return typed === editing.saved && typed === message.text ? { ...ended, draft: emptyDraft } : {};
  if (typed === editing.original) return { ...ended, draft: emptyDraft, hint: 'That message has gone out.' };
  return { ...ended, hint: 'That message went out unedited. Enter sends your version as a new one.' };
}
