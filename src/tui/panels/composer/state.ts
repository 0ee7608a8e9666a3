import { mentionAt } from '../../../system/mention-syntax.ts';
import { type Draft, emptyDraft } from '../../input/draft.ts';
import { liveHeight, type TuiState } from '../../state.ts';

/** Enough for a one-line draft, so that an approval above it gets the rest. */
const COMPACT_COMPOSER_ROWS = 7;
const FRAMED_COMPOSER_FROM = 16;

/** Two rules and the status line. */
const FRAME_ROWS = 3;

interface ComposerState {
  draft: Draft;
  /** The selected row of the completion list. */
  completion: number;
  /** The paths that match a mention. */
  found: { query: string; paths: string[] } | undefined;
  /** A draft whose completions were closed. Any edit opens them again. */
  dismissed: Draft | undefined;
  /** Earlier prompts, in the order in which Up brings them back. */
  prompts: string[];
  /** How far Up has gone in them, where -1 is the user's own draft, and each draft as it was left. */
  recall: { index: number; shown: Draft | undefined; visited: ReadonlyMap<number, Draft> } | undefined;
  /** The real draft, while the composer holds a search of the prompts. */
  setAside: Draft | undefined;
}

declare module '../../state.ts' {
  interface TuiState extends ComposerState {}
}

export const INITIAL_COMPOSER: ComposerState = {
  draft: emptyDraft,
  completion: 0,
  found: undefined,
  dismissed: undefined,
  prompts: [],
  recall: undefined,
  setAside: undefined,
};

/** A guarded question leaves the composer in use, since the user may be in the middle of a sentence. */
export function isComposing(state: TuiState): boolean {
  if (state.overlay) return false;
  const dialog = state.dialogs[0];
  return !dialog || (dialog.guarded && !dialog.input);
}

export function hasDraft(state: TuiState): boolean {
  return state.draft.text !== '';
}

/** In a short window, its rules and what is under them give way to the question above. */
export function isFramed(state: TuiState): boolean {
  return isComposing(state) && (state.dialogs.length === 0 || liveHeight(state.size) >= FRAMED_COMPOSER_FROM);
}

/** The rows that the draft and the suggestions share. */
export function composerRows({ dialogs, size }: TuiState): number {
  return (dialogs.length > 0 ? COMPACT_COMPOSER_ROWS : liveHeight(size)) - FRAME_ROWS;
}

/** The draft is an earlier prompt that has not been touched since, so Up and Down go on through the history. */
export function isRecalling({ recall, draft }: TuiState): boolean {
  return recall?.shown === draft;
}

export function isSearchingPrompts(state: TuiState): boolean {
  return isComposing(state) && state.setAside !== undefined;
}

export function isShellDraft({ draft, editing, setAside }: TuiState): boolean {
  return draft.text.startsWith('!') && !editing && !setAside;
}

/** The draft, if it may open a list of completions. */
export function completableDraft(state: TuiState): Draft | undefined {
  const isClosed = isRecalling(state) || state.setAside || state.dismissed === state.draft;
  return isClosed || isShellDraft(state) ? undefined : state.draft;
}

export function typedMention(state: TuiState): ReturnType<typeof mentionAt> {
  const draft = completableDraft(state);
  return draft && mentionAt(draft.text, draft.cursor);
}
