import { oneLine } from '../../system/text.ts';
import { keyHints } from '../controls/binding.ts';
import { COMPLETION_BINDINGS, type Suggestion, suggestionsOf } from '../controls/completion.ts';
import { LEAVE_SEARCH } from '../controls/prompt-history.ts';
import { isSearchingPrompts } from '../state/composing.ts';
import type { State } from '../state/store.ts';
import { fit, INDENT } from '../text/layout.ts';
import { glyphs, theme } from '../theme.ts';
import { hintsWithin, listRow, pad, scrolled, widest } from './rows.ts';

const MAX_USAGE = 32;

/** The list under the composer: commands, paths or earlier prompts. */
export function suggestionRows(state: State, limit: number): string[] {
  const room = state.size.columns - INDENT.length;
  const suggestions = suggestionsOf(state);
  const isSearching = isSearchingPrompts(state);
  const column = widest(suggestions.map((each) => (each.kind === 'command' ? labelOf(each, room) : '')));
  const rows = scrolled(suggestions, state.completion, limit - Number(isSearching)).map(
    ({ entry, isSelected }) => {
      const row = listRow(pad(labelOf(entry, room), column), isSelected);
      return entry.summary ? `${row}  ${theme.dim(oneLine(entry.summary, 200))}` : row;
    },
  );
  if (!isSearching) return rows;
  const keys = keyHints(rows.length > 0 ? COMPLETION_BINDINGS : [LEAVE_SEARCH], state);
  const hints = INDENT + theme.dim(hintsWithin(room, keys));
  return [...(rows.length > 0 ? rows : [`${INDENT}No earlier prompt matches.`]), hints];
}

function labelOf({ kind, label }: Suggestion, room: number): string {
  if (kind === 'command') return oneLine(label, MAX_USAGE);
  const line = oneLine(label, 1000);
  // The end of a path says most about it.
  return fit(kind === 'path' && line.length > room ? glyphs.ellipsis + line.slice(1 - room) : line, room);
}
