import { mentionAt } from '../../system/mention-syntax.ts';
import type { Draft } from '../input/draft.ts';
import { isComposing } from './selectors.ts';
import type { State } from './store.ts';

/** The draft is an earlier prompt that has not been touched since, so Up and Down go on through the history. */
export function isRecalling({ recall, draft }: State): boolean {
  return recall?.shown === draft;
}

export function isSearchingPrompts(state: State): boolean {
  return isComposing(state) && state.setAside !== undefined;
}

export function isShellDraft({ draft, editing, setAside }: State): boolean {
  return draft.text.startsWith('!') && !editing && !setAside;
}

/** The draft, if it may open a list of completions. */
export function completableDraft(state: State): Draft | undefined {
  const isClosed = isRecalling(state) || state.setAside || state.dismissed === state.draft;
  return isClosed || isShellDraft(state) ? undefined : state.draft;
}

export function typedMention(state: State): ReturnType<typeof mentionAt> {
  const draft = completableDraft(state);
  return draft && mentionAt(draft.text, draft.cursor);
}
