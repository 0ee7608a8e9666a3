import { keyHints } from '../../bindings.ts';
import { pasteAtCursor } from '../../input/draft.ts';
import { fieldView } from '../../input/field.ts';
import { definePanel } from '../../define-panel.tsx';
import type { TuiState } from '../../state.ts';
import { INDENT } from '../../text/layout.ts';
import { dotted, dottedWithin, labelledRule, NARROW, rule, stack } from '../../text/rows.ts';
import { theme } from '../../theme.ts';
import { shownDialog } from '../dialog/state.ts';
import { QUEUE_BINDINGS } from '../queue/keys.ts';
import { hasHeldMessages } from '../queue/state.ts';
import { editComposer } from './actions.ts';
import { COMPOSER_BINDINGS } from './keys.ts';
import { BASIC_COMMANDS } from './slash.ts';
import { composerRows, hasDraft, INITIAL_COMPOSER, isComposing, isFramed, isShellDraft } from './state.ts';

const MAX_DRAFT_ROWS = 12;

/** The draft, between two rules. */
export const Composer = definePanel({
  priority: 'controls',
  initial: INITIAL_COMPOSER,
  keys: { layer: 'composer', bindings: COMPOSER_BINDINGS },
  field: { hasFocus: isComposing, edit: editComposer },
  commands: BASIC_COMMANDS,
  select: (state) =>
    isComposing(state) && {
      draft: state.draft,
      hasRules: isFramed(state),
      maxRows: Math.max(1, Math.min(MAX_DRAFT_ROWS, Math.floor(composerRows(state) / 2))),
      mode: modeOf(state),
      placeholderText: hasDraft(state) ? '' : placeholderOf(state),
    },
  draw({ draft, hasRules, maxRows, mode, placeholderText }, { width }) {
    if (!hasRules) return fieldView(draft, { width, maxRows: 1, placeholder: '' });
    const parts = placeholderText.split(' · ');
    const placeholder = dottedWithin(width - INDENT.length, parts, parts.slice(1).toReversed());
    const top = labelledRule(mode && theme.accent(mode), '', width);
    return stack([top], fieldView(draft, { width, maxRows, placeholder }), [rule(width)]);
  },
});

function modeOf(state: TuiState): string {
  if (state.setAside) return 'Earlier prompts';
  if (isShellDraft(state)) return 'Shell command';
  return pasteAtCursor(state.draft) ? 'ctrl+v opens the paste' : '';
}

function placeholderOf(state: TuiState): string {
  if (state.setAside) return 'Type to search';
  if (state.editing) return 'Saving it empty drops the message';
  if (shownDialog(state) || state.picked !== undefined) return '';
  return dotted(defaultPlaceholder(state), keyHints(QUEUE_BINDINGS, state));
}

function defaultPlaceholder(state: TuiState): string {
  if (hasHeldMessages(state)) return 'Enter sends the held messages';
  const tab = state.size.columns < NARROW ? 'Tab queues' : 'Tab queues for after this run';
  const enter = state.view.info?.can?.steer === false ? 'Enter sends after this turn' : 'Enter steers';
  if (state.view.status.state === 'working') return `${enter}, ${tab}`;
  if (state.view.status.limitedUntil) return 'Messages wait for the reset · /handoff goes on now · Esc stops';
  if (state.view.status.state === 'parked') return `Enter sends now, ${tab}`;
  return 'Ask anything · / commands · @ files · ! shell';
}
