import type { PendingMessage } from '../../protocol/inbox.ts';
import type { Choice } from '../../protocol/question.ts';
import type { Work } from '../../protocol/work.ts';
import { textOf } from '../input/draft.ts';
import type { Dialog, State } from './store.ts';

/** The question on screen. An open panel keeps the keys, so questions wait behind it. */
export function shownDialog(state: State): Dialog | undefined {
  return state.panel ? undefined : state.dialogs[0];
}

/** An approval leaves the composer in use, since the user may be in the middle of a sentence. */
export function isComposing(state: State): boolean {
  if (state.panel) return false;
  const dialog = state.dialogs[0];
  return !dialog || (dialog.question.kind === 'approval' && !dialog.input);
}

export function matchingChoices({ question, filter }: Dialog): Choice[] {
  const words = textOf(filter).toLowerCase().split(/\s+/);
  return question.choices.filter(({ label, detail = '' }) => {
    const text = `${label} ${detail}`.toLowerCase();
    return words.every((word) => text.includes(word));
  });
}

export function hasDraft(state: State): boolean {
  return textOf(state.draft) !== '';
}

export function isRunning(state: State): boolean {
  return state.status.state !== 'idle';
}

export function hasHeldMessages(state: State): boolean {
  return state.inbox.some((message) => message.state !== 'waiting');
}

export function waitingMessages({ inbox, outbox, justSent }: State): PendingMessage[] {
  const unaccepted = outbox
    .filter(({ id }) => !inbox.some((message) => message.id === id))
    .map((message): PendingMessage => ({ ...message, state: 'waiting' }));
  return [...inbox, ...unaccepted].filter(({ id }) => id !== justSent);
}

export function activeWork(state: State): Work[] {
  return state.work.filter((work) => work.state === 'running' || work.state === 'queued');
}
