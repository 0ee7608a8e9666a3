import { oneLine } from '../../protocol/text.ts';
import { BINDINGS } from '../controls/bindings.ts';
import { allCommands, usageOf } from '../controls/slash.ts';
import type { State } from '../state/store.ts';
import { INDENT, wrap } from '../text/layout.ts';
import { theme } from '../theme.ts';
import { pad, widest } from './rows.ts';

type Entry = [term: string, meaning: string];

/** The draft takes this one itself, so no binding names it. */
const NEW_LINE: Entry = ['ctrl+j', 'Start a new line (shift+enter too, where the terminal reports it)'];

export function helpRows(state: State): string[] {
  const keys = BINDINGS.flatMap(({ keys: chords, help }): Entry[] =>
    help ? [[chords.join(', '), help]] : [],
  );
  const commands = allCommands(state).map((command): Entry => [
    oneLine(usageOf(command), 32),
    oneLine(command.summary, 200),
  ]);
  const width = state.size.columns;
  return [...section('Keys', [...keys, NEW_LINE], width), '', ...section('Commands', commands, width)];
}

function section(title: string, entries: Entry[], width: number): string[] {
  const column = widest(entries.map(([term]) => term)) + INDENT.length;
  const rows = entries.flatMap(([term, meaning]) =>
    wrap(meaning, Math.max(10, width - column - INDENT.length)).map(
      (row, at) => INDENT + theme.accent(pad(at === 0 ? term : '', column)) + row,
    ),
  );
  return [INDENT + theme.bold(title), ...rows];
}
