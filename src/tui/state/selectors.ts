import type { SessionRef } from '../../protocol/history.ts';
import type { PendingMessage } from '../../protocol/inbox.ts';
import type { Choice } from '../../protocol/question.ts';
import { isActive } from '../../system/work-status.ts';
import type { Work } from '../../protocol/work.ts';
import { type Draft, emptyDraft, textOf } from '../input/draft.ts';
import type { FinderPanel } from './finder.ts';
import type { Dialog, State, WorkPanel } from './store.ts';
import { asWork } from './team.ts';

/** The tools that can go on in the background. */
const DETACHABLE = new Set(['bash', 'agent_spawn']);
export const MAX_NUMBERED = 8;
/** By the choice's id, so that a digit pressed from habit never gives another answer, whoever asks. */
const APPROVAL_DIGITS = new Map(
  Object.entries({ once: 1, yes: 1, session: 2, saved: 3, turn: 4, edit: 5, no: 6, note: 7 }),
);

/** The question on screen. An open panel keeps the keys, so questions wait behind it. */
export function shownDialog(state: State): Dialog | undefined {
  return state.panel ? undefined : state.dialogs[0];
}

/** A guarded question leaves the composer in use, since the user may be in the middle of a sentence. */
export function isComposing(state: State): boolean {
  if (state.panel) return false;
  const dialog = state.dialogs[0];
  return !dialog || (dialog.guarded && !dialog.input);
}

/** The list of waiting messages and the prompt history use the same keys as a question, and keep them. */
export function dialogHasKeys(state: State): boolean {
  if (!shownDialog(state)) return false;
  const isRecalling = state.recall?.shown === state.draft;
  return !isComposing(state) || !(state.picked || state.setAside || isRecalling);
}

export function matchingChoices({ question, filter }: Dialog): Choice[] {
  const words = textOf(filter).toLowerCase().split(/\s+/);
  return question.choices.filter(({ label, detail = '' }) => {
    const text = `${label} ${detail}`.toLowerCase();
    return words.every((word) => text.includes(word));
  });
}

/** A short list is numbered. In a longer one, digits belong to the filter. */
export function isNumbered({ question, filter, input }: Dialog): boolean {
  return !input && question.choices.length <= MAX_NUMBERED && textOf(filter) === '';
}

export function digitOf(dialog: Dialog, choice: Choice): number | undefined {
  if (!isNumbered(dialog)) return undefined;
  const { kind, choices } = dialog.question;
  return kind === 'approval' ? APPROVAL_DIGITS.get(choice.id) : choices.indexOf(choice) + 1;
}

/** The index of the choice whose digit is all of `typed`. */
export function numberedChoice(dialog: Dialog, typed: string): number | undefined {
  const index = dialog.question.choices.findIndex((choice) => digitOf(dialog, choice)?.toString() === typed);
  return index < 0 ? undefined : index;
}

export function hasDraft(state: State): boolean {
  return state.draft.text !== '';
}

export function isRunning(state: State): boolean {
  return state.status.state !== 'idle';
}

export function canBackground(state: State): boolean {
  return state.tools.some(({ call }) => DETACHABLE.has(call.name) && !call.args.byUser);
}

export function hasHeldMessages(state: State): boolean {
  return state.inbox.some((message) => message.kind === 'user' && message.state !== 'waiting');
}

/** What the model has yet to receive, the user's own messages first. */
export function listedMessages({ inbox, outbox, justSent }: State): PendingMessage[] {
  const unaccepted = outbox
    .filter(({ id }) => !inbox.some((message) => message.id === id))
    .map((message): PendingMessage => ({ ...message, state: 'waiting' }));
  const listed = inbox.concat(unaccepted).filter(({ id }) => id !== justSent);
  return listed.filter(({ kind }) => kind === 'user').concat(listed.filter(({ kind }) => kind !== 'user'));
}

/** A panel, or a question that the user called up, takes the keys from the list. */
export function pickedMessage(state: State): PendingMessage | undefined {
  if (state.picked === undefined || !isComposing(state)) return undefined;
  return listedMessages(state).find(({ id }) => id === state.picked);
}

/** Work that is not a team member, since those are shown with their team. */
export function separateWork(state: State): Work[] {
  return state.work.filter(({ member }) => !member);
}

export function activeWork(state: State): Work[] {
  return separateWork(state).filter(isActive);
}

/** What can be chosen on the panel's page: the members, or what is under way and then what has ended, latest first. */
export function listedWork(state: State): Work[] {
  const page = workPanel(state)?.page;
  if (page === 'team') return state.team?.members.map(asWork) ?? [];
  if (page !== 'work') return [];
  return [
    ...activeWork(state),
    ...separateWork(state)
      .filter((work) => !isActive(work))
      .toReversed(),
  ];
}

export function finderPanel({ panel }: State): FinderPanel | undefined {
  return panel?.type === 'finder' ? panel : undefined;
}

export function isCurrentSession({ session }: State, hit: SessionRef): boolean {
  if (hit.agent === 'baton') return hit.id === session?.id;
  return hit.agent === session?.agent && hit.id === session.vendorSession;
}

export function workPanel({ panel }: State): WorkPanel | undefined {
  return panel?.type === 'work' ? panel : undefined;
}

export function selectedWork(state: State): Work | undefined {
  const work = listedWork(state);
  return work.find(({ id }) => id === workPanel(state)?.selected) ?? work[0];
}

export function workDraft(state: State, id: string): Draft {
  return state.workDrafts[id] ?? emptyDraft;
}
