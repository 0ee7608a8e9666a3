import { oneLine } from '../../../system/text.ts';
import { keyHints } from '../../bindings.ts';
import { definePanel } from '../../define-panel.tsx';
import { fit, INDENT } from '../../text/layout.ts';
import { hintsWithin, listRow, pad, scrolled, widest } from '../../text/rows.ts';
import { glyphs, theme } from '../../theme.ts';
import { LEAVE_SEARCH } from '../composer/keys.ts';
import { composerRows, isFramed, isSearchingPrompts } from '../composer/state.ts';
import { COMPLETION_BINDINGS, type Suggestion, suggestionsOf } from './keys.ts';

const MAX_USAGE = 32;

const MAX_ROWS = 8;

interface Props {
  suggestions: Suggestion[];
  selected: number;
  limit: number;
  /** Present during a search of the earlier prompts. */
  keys: string | undefined;
}

/** The list under the composer: commands, paths or earlier prompts. */
export const Suggestions = definePanel<Props>({
  priority: 'controls',
  keys: { layer: 'suggestions', bindings: COMPLETION_BINDINGS },
  select(state) {
    if (!isFramed(state)) return undefined;
    const suggestions = suggestionsOf(state);
    const bindings = suggestions.length > 0 ? COMPLETION_BINDINGS : [LEAVE_SEARCH];
    const keys = isSearchingPrompts(state) ? keyHints(bindings, state) : undefined;
    return { suggestions, keys, selected: state.completion, limit: Math.min(MAX_ROWS, composerRows(state)) };
  },
  draw: (props, { width }) => suggestionRows(props, width - INDENT.length),
});

function suggestionRows({ suggestions, selected, limit, keys }: Props, room: number): string[] {
  const isSearching = keys !== undefined;
  const column = widest(suggestions.map((each) => (each.kind === 'command' ? labelOf(each, room) : '')));
  const rows = scrolled(suggestions, selected, limit - Number(isSearching)).map(({ entry, isSelected }) => {
    const row = listRow(pad(labelOf(entry, room), column), isSelected);
    return entry.summary ? `${row}  ${theme.dim(oneLine(entry.summary, 200))}` : row;
  });
  if (!isSearching) return rows;
  const hints = INDENT + theme.dim(hintsWithin(room, keys));
  return [...(rows.length > 0 ? rows : [`${INDENT}No earlier prompt matches.`]), hints];
}

function labelOf({ kind, label }: Suggestion, room: number): string {
  if (kind === 'command') return oneLine(label, MAX_USAGE);
  const line = oneLine(label, 1000);
  // The end of a path says most about it.
  return fit(kind === 'path' && line.length > room ? glyphs.ellipsis + line.slice(1 - room) : line, room);
}
