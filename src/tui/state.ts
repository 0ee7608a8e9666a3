import type { StoreApi } from 'zustand/vanilla';
import type { AgentEvent } from '../protocol/event.ts';
import type { SessionView } from '../protocol/session-view.ts';
import { messageOf } from '../system/errors.ts';
import { oneLine } from '../system/text.ts';

export interface Size {
  columns: number;
  rows: number;
}

/** What can open in place of the composer, by its `type`. A panel adds its own with `declare module`. */
export interface Overlays {}

/** What all panels share. Each adds its own fields with `declare module`, so that they stay in its folder. */
export interface TuiState {
  size: Size;
  /** The session on screen, as `reduceView` keeps it. */
  view: SessionView;
  overlay: Overlays[keyof Overlays] | undefined;
  /** Replaces the status line until the next key. */
  hint: string | undefined;
  /** Counts the frames that only the clock asked for. */
  ticks: number;
}

export type TuiStore = StoreApi<TuiState>;

/** Puts a failure that ends nothing in the status line. */
export function showError(store: TuiStore, error: unknown): void {
  store.setState({ hint: oneLine(messageOf(error), 200) });
}

/** Resolves once the state is as wanted. */
export function until(store: TuiStore, holds: (state: TuiState) => boolean): Promise<void> {
  return new Promise((resolve) => {
    const check = (): void => {
      if (!holds(store.getState())) return;
      unsubscribe();
      resolve();
    };
    const unsubscribe = store.subscribe(check);
    check();
  });
}

/** The rows that the live region may take. One more would scroll its top out of reach. */
export function liveHeight({ rows }: Size): number {
  return Math.max(1, rows - 1);
}

/** Whether the event puts another session on screen, where a snapshot may only bring this one up to date. */
export function opensSession({ view }: Pick<TuiState, 'view'>, event: AgentEvent): boolean {
  return event.type === 'session' || (event.type === 'snapshot' && event.view.info?.id !== view.info?.id);
}

export function isRunning(state: TuiState): boolean {
  return state.view.status.state !== 'idle';
}

/** The tools that can go on in the background. */
const DETACHABLE = new Set(['bash', 'agent_spawn']);

export function canBackground(state: TuiState): boolean {
  const { calls, info } = state.view;
  // Another vendor's agent runs its own commands and sub-agents.
  const detaches = (name: string): boolean =>
    info?.can && (name === 'bash' || name === 'agent') ? info.can.background : DETACHABLE.has(name);
  return calls.some(({ call }) => detaches(call.name) && !call.args.byUser);
}
