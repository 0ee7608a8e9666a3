import type { State } from '../state/store.ts';
import type { Context } from './context.ts';

export interface Binding {
  /** As `chordOf` spells them. */
  keys: string[];
  when?: (state: State) => boolean;
  run(context: Context): void;
  /** Its line in /help. */
  help?: string;
  /** What it does, in a word or two, for the row of keys under whatever it acts on. */
  hint?: string;
  /** Narrows `when` for the hint alone, where the key has to be taken even with nothing yet to act on. */
  hintWhen?: (state: State) => boolean;
}

export const PAGE = 5;

export function applies({ when }: Binding, state: State): boolean {
  return when?.(state) ?? true;
}

export function listBindings(
  when: Binding['when'],
  move: (context: Context, by: number) => void,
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
export function keyHints(bindings: Binding[], state: State): string {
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
