import type { LiveSession } from '../../../protocol/live.ts';
import type { SessionView } from '../../../protocol/session-view.ts';
import type { Draft } from '../../input/draft.ts';
import type { TuiState, TuiStore } from '../../state.ts';
import type { Dialog } from '../dialog/state.ts';

/** How many of the sessions that ended while baton watched stay in the list. */
const MAX_ENDED = 5;

export interface NewSession {
  type: 'new';
  agent: string;
  worktree: boolean;
  machine: string | undefined;
}

/** What has the keys in place of the list. Each acts on the session that was selected when it began. */
export type Action = { type: 'reply' } | { type: 'answer'; dialog: Dialog } | { type: 'stop' } | NewSession;

export interface ShownDashboard {
  type: 'dashboard';
  /** An address, since the list changes order as sessions work. */
  selected: string | undefined;
  /** The selected session, once it has been joined, or why it could not be. */
  peek: SessionView | string | undefined;
  action: Action | undefined;
}

interface DashboardState {
  /** The most urgent first. Absent until they have been listed. */
  sessions: LiveSession[] | undefined;
  /** A sentence for each machine whose sessions are missing from the list. */
  machineProblems: string[];
  /** What has been typed to each session, by address, or as a new one's task. It outlasts the panel. */
  sessionDrafts: Record<string, Draft>;
  /** Where and with whom a new session can start. */
  startChoices: { agents: string[]; machines: string[] };
  /** The machine of the session on screen, unless it is this one. */
  machine: string | undefined;
  /** No session is behind the dashboard, so closing it quits. */
  isDetached: boolean;
}

declare module '../../state.ts' {
  interface Overlays {
    dashboard: ShownDashboard;
  }
  interface TuiState extends DashboardState {}
}

export const INITIAL_DASHBOARD: DashboardState = {
  sessions: undefined,
  machineProblems: [],
  sessionDrafts: {},
  startChoices: { agents: ['baton'], machines: [] },
  machine: undefined,
  isDetached: false,
};

/** The key in `sessionDrafts` of a new session's task. */
export const NEW_TASK = '';

export function shownDashboard({ overlay }: TuiState): ShownDashboard | undefined {
  return overlay?.type === 'dashboard' ? overlay : undefined;
}

export function changeDashboard(store: TuiStore, change: Partial<ShownDashboard>): void {
  const panel = shownDashboard(store.getState());
  if (panel) store.setState({ overlay: { ...panel, ...change } });
}

/** `id`, or `machine:id`, as `baton attach` takes it. */
export function addressOf({ id, machine }: Pick<LiveSession, 'id' | 'machine'>): string {
  return machine ? `${machine}:${id}` : id;
}

export function selectedSession(state: TuiState): LiveSession | undefined {
  const selected = shownDashboard(state)?.selected;
  return state.sessions?.find((session) => addressOf(session) === selected);
}

export function isOnScreen({ view, machine, isDetached }: TuiState, session: LiveSession): boolean {
  return !isDetached && session.id === view.info?.id && session.machine === machine;
}

export function othersInNeed(state: TuiState): LiveSession[] {
  return (state.sessions ?? []).filter((each) => each.state === 'needs-you' && !isOnScreen(state, each));
}

/** `1 needs you`, `2 need you`. */
export function needsYou(count: number, noun = ''): string {
  return count === 1 ? `1 ${noun && `${noun} `}needs you` : `${count} ${noun && `${noun}s `}need you`;
}

/** A session that finishes alone ends its host, and would vanish just as it has something to show. */
export function withEnded(live: LiveSession[], before: LiveSession[], now: number): LiveSession[] {
  const ended = before
    // Another machine's may only be out of reach.
    .filter(({ id, title, machine }) => title && !machine && !live.some((each) => each.id === id))
    .map((each): LiveSession =>
      each.state === 'ended' ? each : { ...each, state: 'ended', activity: '', updatedAt: now },
    );
  return [...live, ...ended.slice(0, MAX_ENDED)];
}
