import { mentionOf } from '../../../system/mention-syntax.ts';
import { type Binding, listBindings, moveSelection, type TuiContext } from '../../bindings.ts';
import { draftOf, emptyDraft, replaceText } from '../../input/draft.ts';
import type { TuiState } from '../../state.ts';
import { setDraft, submitDraft } from '../composer/actions.ts';
import { LEAVE_SEARCH } from '../composer/keys.ts';
import { completionsOf, usageOf } from '../composer/slash.ts';
import { isComposing, isSearchingPrompts, typedMention } from '../composer/state.ts';

const MAX_PROMPTS_LISTED = 100;

/** A row of the list under the composer. */
export interface Suggestion {
  kind: 'command' | 'path' | 'prompt';
  label: string;
  summary?: string;
  accept(context: TuiContext, key: 'enter' | 'tab'): void;
}

export function suggestionsOf(state: TuiState): Suggestion[] {
  if (!isComposing(state)) return [];
  return state.setAside ? prompts(state) : [...commands(state), ...paths(state)];
}

export function isCompleting(state: TuiState): boolean {
  return isSearchingPrompts(state) || suggestionsOf(state).length > 0;
}

export const COMPLETION_BINDINGS: Binding[] = [
  ...listBindings(isCompleting, move, 'to choose'),
  { keys: ['ctrl+r'], when: isSearchingPrompts, run: (context) => move(context, 1) },
  { keys: ['enter'], hint: 'to use', when: isCompleting, run: (context) => accept(context, 'enter') },
  { keys: ['tab'], when: isCompleting, run: (context) => accept(context, 'tab') },
  LEAVE_SEARCH,
  { keys: ['esc'], when: isCompleting, run: dismiss },
];

function move({ store }: TuiContext, by: number): void {
  store.setState((state) => ({
    completion: moveSelection(state.completion, by, suggestionsOf(state).length),
  }));
}

function accept(context: TuiContext, key: 'enter' | 'tab'): void {
  const state = context.store.getState();
  suggestionsOf(state)[state.completion]?.accept(context, key);
}

function dismiss(context: TuiContext): void {
  const state = context.store.getState();
  if (typedMention(state)) context.store.setState({ dismissed: state.draft });
  else setDraft(context, emptyDraft);
}

/** Enter runs the command too, unless it needs an argument. */
function commands(state: TuiState): Suggestion[] {
  return completionsOf(state).map((command) => ({
    kind: 'command',
    label: usageOf(command),
    summary: command.summary,
    accept(context, key) {
      setDraft(context, draftOf(`/${command.name} `));
      if (key === 'enter' && !command.argument?.startsWith('<')) submitDraft(context, 'next-step');
    },
  }));
}

/** The last answer stays listed while the next is on its way, so that the list does not blink. */
function paths(state: TuiState): Suggestion[] {
  const { draft, found } = state;
  const mention = typedMention(state);
  if (!mention || !found) return [];
  return found.paths.map((path) => ({
    kind: 'path',
    label: path,
    accept(context, key) {
      const isTypedOut =
        path === mention.query || (found.query !== mention.query && found.paths.includes(mention.query));
      const end = draft.cursor + (/^[^\s]* ?/.exec(draft.text.slice(draft.cursor))?.[0].length ?? 0);
      const added = isTypedOut
        ? `${mentionOf(mention.query)} `
        : mentionOf(path) + (path.endsWith('/') ? '' : ' ');
      if (key === 'enter' && isTypedOut && !state.editing) submitDraft(context, 'next-step');
      else setDraft(context, replaceText(draft, added, { start: mention.start, end }));
    },
  }));
}

/** Undo brings back the draft that the search replaced. */
function prompts({ prompts: all, draft, setAside = emptyDraft }: TuiState): Suggestion[] {
  const words = draft.text.toLowerCase().split(/\s+/);
  const matching = all.filter((text) => {
    const lower = text.toLowerCase();
    return words.every((word) => lower.includes(word));
  });
  return matching.slice(0, MAX_PROMPTS_LISTED).map((text) => ({
    kind: 'prompt',
    label: text,
    accept({ store }) {
      const chosen = replaceText(setAside, text);
      store.setState({ draft: chosen, dismissed: chosen, setAside: undefined, completion: 0 });
    },
  }));
}
