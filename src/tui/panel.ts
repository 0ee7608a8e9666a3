import type { AgentEvent } from '../protocol/event.ts';
import type { Binding, ScreenCommand, TuiContext } from './bindings.ts';
import type { Key } from './input/keys.ts';
import type { TuiState } from './state.ts';
import type { Drawing } from './text/rows.ts';

/** The order in which panels get their rows. Among equals, the one lower on the screen goes first. */
export const PRIORITIES = ['controls', 'high', 'medium', 'low'] as const;

/** The order in which panels are offered a key. */
export const KEY_LAYERS = ['overlay', 'suggestions', 'dialog', 'list', 'composer'] as const;

export interface Space {
  width: number;
  /** The rows that panels of a higher priority have left. Only the controls may take more, and are then cropped. */
  spare: number;
  now: number;
}

export interface Panel<Props extends object = object> {
  /** All that it draws from, or nothing while it is hidden. It is drawn again only when this or its space changes. */
  select(state: TuiState): Props | false | undefined;
  draw(props: Props, space: Space): Drawing | string[];
  /** How often it changes with the clock, in milliseconds. While no panel gives a time, no timer runs. */
  tick?(props: Props): number | undefined;
  /** `low` unless given. */
  priority?: (typeof PRIORITIES)[number];

  /** The first values of the fields that it adds to the state. */
  initial?: Partial<TuiState>;
  /** What an event changes in those fields. */
  reduce?(state: TuiState, event: AgentEvent, now: number): Partial<TuiState>;
  /** Acts on an event, once the state has it. Streamed output may not be there yet. */
  hear?(context: TuiContext, event: AgentEvent): void;

  keys?: { layer: (typeof KEY_LAYERS)[number]; bindings: Binding[] };
  /** Gets the keys that no binding takes. */
  field?: { hasFocus(state: TuiState): boolean; edit(context: TuiContext, key: Key): void };
  commands?: ScreenCommand[];
  /** Runs before the first frame, and returns how to stop. */
  start?(context: TuiContext): () => void;
}

const MAX_LIST_ROWS = 6;

/** The rows for one of the lists above the composer, which leaves most to the others. */
export function listShare(spare: number): number {
  return Math.min(MAX_LIST_ROWS, Math.ceil(spare / 3));
}
