import type { AgentEvent } from '../../../protocol/event.ts';
import type { Answer, Choice, Question } from '../../../protocol/question.ts';
import { type Draft, draftOf, emptyDraft, textOf } from '../../input/draft.ts';
import { opensSession, type TuiState } from '../../state.ts';
import { hasDraft, isComposing, isRecalling } from '../composer/state.ts';

export const MAX_NUMBERED = 8;
/** By the choice's id, so that a digit pressed from habit never gives another answer, whoever asks. */
const APPROVAL_DIGITS = new Map(
  Object.entries({ once: 1, yes: 1, session: 2, saved: 3, turn: 4, edit: 5, no: 6, note: 7 }),
);

/** How far the user has got with one of the open questions. */
export interface Dialog {
  question: Question;
  /** An index into the choices that pass the filter. */
  selected: number;
  filter: Draft;
  /** How many rows of a long body or diff are scrolled past. */
  scroll: number;
  /** Present while the selected choice's line of text is being typed. */
  input: Draft | undefined;
  /** It came unasked, so typing goes on in the composer. */
  guarded: boolean;
  /** Whether Enter answers. A guarded question starts unarmed, so that typing under way cannot answer it. */
  armed: boolean;
  /** Whether the user has paused since it appeared, and so has had time to see it. */
  seen: boolean;
  /** Whether the draft is a lone digit that stands for the selected choice. */
  byDigit: boolean;
  /** Present if the interface asks, and not the session. */
  onAnswer?: (answer: Answer) => void;
}

interface DialogState {
  /** One for each open question that the user has yet to answer, of which the first is shown. */
  dialogs: Dialog[];
  /** The draft as it was at the last answer. While it is untouched, the user is still answering questions. */
  draftAtAnswer: Draft | undefined;
}

declare module '../../state.ts' {
  interface TuiState extends DialogState {}
}

export const INITIAL_DIALOGS: DialogState = { dialogs: [], draftAtAnswer: undefined };

export function reduceDialogs(state: TuiState, event: AgentEvent): Partial<TuiState> {
  switch (event.type) {
    case 'session':
    case 'closed':
      return { dialogs: [] };
    case 'snapshot': {
      // A half-typed answer outlasts a reconnect. Any other question comes unasked.
      const kept = opensSession(state, event) ? [] : state.dialogs;
      const dialogs = event.view.questions.map(
        (question) => kept.find((dialog) => dialog.question.id === question.id) ?? dialogFor(question, true),
      );
      return { dialogs: [...kept.filter(({ onAnswer }) => onAnswer), ...dialogs] };
    }
    case 'question':
      return {
        dialogs: [
          ...withoutDialog(state, event.question.id),
          dialogFor(event.question, isUnasked(state, event.question)),
        ],
      };
    case 'question-closed':
      return { dialogs: withoutDialog(state, event.id) };
    default:
      return {};
  }
}

export function withoutDialog(state: TuiState, id: string): Dialog[] {
  return state.dialogs.filter(({ question }) => question.id !== id);
}

/** Whether the user's next keys may be meant for something else. Only a picker that they called up, or a form's next step, is expected. */
function isUnasked(state: TuiState, { kind, from, followsUp }: Question): boolean {
  if (kind === 'approval' || state.dialogs.length > 0) return true;
  if (!followsUp && (from || state.view.calls.length > 0)) return true;
  if (state.picked || state.setAside || state.overlay) return true;
  return hasDraft(state) && state.draft !== state.draftAtAnswer;
}

export function dialogFor(question: Question, guarded: boolean): Dialog {
  const prompt = !guarded && question.choices.length === 1 ? question.choices[0]?.input : undefined;
  return {
    question,
    selected: 0,
    filter: emptyDraft,
    scroll: 0,
    input: prompt && draftOf(prompt.initial ?? ''),
    guarded,
    armed: !guarded,
    seen: !guarded,
    byDigit: false,
  };
}

/** The question on screen. An overlay keeps the keys, so questions wait behind it. */
export function shownDialog(state: TuiState): Dialog | undefined {
  return state.overlay ? undefined : state.dialogs[0];
}

/** The list of waiting messages and the prompt history use the same keys as a question, and keep them. */
export function dialogHasKeys(state: TuiState): boolean {
  if (!shownDialog(state)) return false;
  return !isComposing(state) || !(state.picked || state.setAside || isRecalling(state));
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
