import type { Command } from '../protocol/command.ts';
import type { SlashInfo } from '../protocol/event.ts';
import type { LeaveKind } from '../protocol/live.ts';
import type { SCREEN_COMMANDS } from '../protocol/screen-commands.ts';
import type { SessionTarget } from '../protocol/target.ts';
import type { ComposerTasks } from './panels/composer/tasks.ts';
import type { DashboardLinks } from './panels/dashboard/links.ts';
import type { FinderSearch } from './panels/finder/search.ts';
import type { TuiState, TuiStore } from './state.ts';

/** Everything that a key or a slash command can act on. */
export interface TuiContext {
  store: TuiStore;
  finder: FinderSearch;
  dashboard: DashboardLinks;
  services: ComposerTasks;
  viewer: { showHelp(): void; showDetails(): void; copyReply(): void };
  send(command: Command): void;
  /** Stops the process until the shell brings it back. */
  suspend(): void;
  /** Puts another session on screen. This one goes on if it has work. */
  goTo(target: SessionTarget): void;
  /** Asks first, if that could stop work. */
  quit(): void;
  leave(how: LeaveKind): void;
}

/** A slash command that concerns only the screen. The agent lists and runs all others. */
export interface ScreenCommand extends SlashInfo {
  name: (typeof SCREEN_COMMANDS)[number];
  run(context: TuiContext, argument: string): void;
}

declare module './state.ts' {
  interface TuiState {
    /** Those of every panel. */
    screenCommands: ScreenCommand[];
  }
}

export interface Binding {
  /** As `chordOf` spells them, or one character, or `space`. */
  keys: string[];
  when?: (state: TuiState) => boolean;
  run(context: TuiContext): void;
  /** Its line in /help. */
  help?: string;
  /** What it does, in a word or two, for the row of keys under whatever it acts on. */
  hint?: string;
  /** Narrows `when` for the hint alone, where the key has to be taken even with nothing yet to act on. */
  hintWhen?: (state: TuiState) => boolean;
}

export const PAGE = 5;

export function applies({ when }: Binding, state: TuiState): boolean {
  return when?.(state) ?? true;
}

export function listBindings(
  when: Binding['when'],
  move: (context: TuiContext, by: number) => void,
  hint?: string,
): Binding[] {
  return [
    { keys: ['up', 'ctrl+p'], when, hint, run: (context) => move(context, -1) },
    { keys: ['down', 'ctrl+n'], when, hint, run: (context) => move(context, 1) },
    { keys: ['pageup'], when, run: (context) => move(context, -PAGE) },
    { keys: ['pagedown'], when, run: (context) => move(context, PAGE) },
  ];
}

/** The keys that work right now, as in `↑↓ to choose · esc to close`. Opposite arrows share a hint. */
export function keyHints(bindings: Binding[], state: TuiState): string {
  const keysByHint = new Map<string, string>();
  for (const binding of bindings) {
    const { hint, hintWhen, keys } = binding;
    if (!hint || !applies(binding, state) || hintWhen?.(state) === false) continue;
    const key = (keys[0] ?? '').replace(/\bup$/, '↑').replace(/\bdown$/, '↓');
    const opposite = keysByHint.get(hint);
    keysByHint.set(hint, opposite ? opposite + key.slice(-1) : key);
  }
  return [...keysByHint].map(([hint, keys]) => `${keys} ${hint}`).join(' · ');
}

/** Moves a list's selection, stopping at either end. */
export function moveSelection(selected: number, by: number, count: number): number {
  return Math.max(0, Math.min(count - 1, selected + by));
}
