import { oneLine } from '../../system/text.ts';
import { allCommands, usageOf } from '../panels/composer/slash.ts';
import { BINDINGS } from '../router.ts';
import type { TuiState } from '../state.ts';
import { hang, INDENT, widthOf, wrap } from '../text/layout.ts';
import { indent, pad, widest } from '../text/rows.ts';
import { theme } from '../theme.ts';

type HelpEntry = [term: string, meaning: string];

/** `editDraft` handles this key, so no binding has its help. */
const NEW_LINE: HelpEntry = ['ctrl+j', 'Start a new line (shift+enter too, in most terminals)'];
const WIDEST_TERM = 25;

/** These only order the commands that exist. One that no group names goes under `OTHERS`. */
const GROUPS: Record<string, string[]> = {
  Sessions: [
    'sessions',
    'new',
    'resume',
    'find-sessions',
    'ask-session',
    'takeover',
    'handoff',
    'fork',
    'rename',
    'export',
  ],
  'This conversation': [
    'details',
    'copy',
    'shell',
    'diff',
    'land',
    'undo',
    'redo',
    'rewind',
    'compact',
    'usage',
  ],
  'Agents and long work': ['plan', 'review', 'spawn', 'team', 'goal', 'loop'],
  Setup: ['init', 'model', 'approval', 'permissions', 'trust', 'claude-setup', 'mcp', 'plugins', 'memory'],
  baton: ['help', 'detach', 'quit'],
};
const OTHERS = 'Other commands';

export function helpSections(state: TuiState, width: number): string[][] {
  const keys = BINDINGS.flatMap(({ keys: chords, help }): HelpEntry[] =>
    help ? [[chords.join(', '), help]] : [],
  );
  const commands = allCommands(state);
  const grouped = Object.values(GROUPS).flat();
  const others = commands.map(({ name }) => name).filter((name) => !grouped.includes(name));
  const groups = Object.entries({ ...GROUPS, [OTHERS]: others }).map(([title, names]) => {
    const members = names.flatMap((name) => commands.filter((command) => command.name === name));
    const entries = members.map((command): HelpEntry => [
      oneLine(usageOf(command), 60),
      oneLine(command.summary, 200),
    ]);
    return section(title, entries, WIDEST_TERM, width);
  });
  const allKeys = [...keys, NEW_LINE];
  const keySection = section('Keys', allKeys, widest(allKeys.map(([term]) => term)), width);
  return [keySection, ...groups].filter((rows) => rows.length > 1);
}

/** A term too wide for its column gets a row to itself. */
function section(title: string, entries: HelpEntry[], termWidth: number, width: number): string[] {
  const room = width - INDENT.length;
  const column = Math.min(termWidth, Math.floor(room / 3)) + INDENT.length;
  const rows = entries.flatMap(([term, meaning]) => {
    const lines = wrap(meaning, room - column);
    if (widthOf(term) + INDENT.length <= column) return hang(lines, pad(theme.accent(term), column));
    return [...wrap(theme.accent(term), room), ...hang(lines, ' '.repeat(column))];
  });
  return indent([theme.bold(title), ...rows]);
}
