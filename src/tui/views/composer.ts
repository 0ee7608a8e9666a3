import { keyHints } from '../controls/binding.ts';
import { WAITING_BINDINGS } from '../controls/waiting.ts';
import { pasteAtCursor } from '../input/draft.ts';
import { isShellDraft } from '../state/composing.ts';
import { hasHeldMessages, shownDialog } from '../state/selectors.ts';
import type { State } from '../state/store.ts';
import { INDENT } from '../text/layout.ts';
import { theme } from '../theme.ts';
import { fieldView } from './field.ts';
import { dotted, dottedWithin, NARROW, labelledRule, rule, stack, type View } from './rows.ts';
import { statusRow } from './status.ts';
import { suggestionRows } from './suggestions.ts';

const MAX_DRAFT_ROWS = 12;
const MAX_COMPLETIONS = 8;
/** Two rules and the status line. */
const FRAME_ROWS = 3;

/** The draft between two rules, over the status line or the completion list. */
export function composerView(state: State, height: number): View {
  const width = state.size.columns;
  const maxRows = Math.max(1, Math.min(MAX_DRAFT_ROWS, Math.floor((height - FRAME_ROWS) / 2)));
  const field = fieldView(state.draft, { width, maxRows, placeholder: placeholderOf(state) });
  const completions = suggestionRows(state, Math.min(MAX_COMPLETIONS, height - FRAME_ROWS));
  const mode = modeOf(state);
  return stack(
    [labelledRule(mode && theme.accent(mode), '', width)],
    field,
    [rule(width)],
    completions.length > 0 ? completions : [statusRow(state)],
  );
}

function modeOf(state: State): string {
  if (state.setAside) return 'Earlier prompts';
  if (isShellDraft(state)) return 'Shell command';
  return pasteAtCursor(state.draft) ? 'ctrl+v opens the paste' : '';
}

function placeholderOf(state: State): string {
  if (state.setAside) return 'Type to search';
  if (state.editing) return 'Saving it empty drops the message';
  if (shownDialog(state) || state.picked !== undefined) return '';
  const parts = dotted(invitationOf(state), keyHints(WAITING_BINDINGS, state)).split(' · ');
  return dottedWithin(state.size.columns - INDENT.length, parts, parts.slice(1).toReversed());
}

function invitationOf(state: State): string {
  if (hasHeldMessages(state)) return 'Enter sends the held messages';
  const tab = state.size.columns < NARROW ? 'Tab queues' : 'Tab queues for after this run';
  if (state.status.state === 'working') return `Enter steers, ${tab}`;
  if (state.status.state === 'parked') return `Enter sends now, ${tab}`;
  return 'Ask anything · / commands · @ files · ! shell';
}
