import type { AgentEvent, EventOf, WorkView } from '../../../protocol/event.ts';
import type { SessionView } from '../../../protocol/session-view.ts';
import type { TeamMember } from '../../../protocol/team.ts';
import type { Work } from '../../../protocol/work.ts';
import { isActive } from '../../../system/work-status.ts';
import { type Draft, emptyDraft } from '../../input/draft.ts';
import { prepended } from '../../input/field.ts';
import { opensSession, type TuiState } from '../../state.ts';
import { activeWork, nonTeamWork } from '../background-work/index.ts';
import { isBusy } from '../team/members.ts';

export interface WatchedWork {
  view: WorkView;
  /** While scrolled back, the view as it was then: the live one drops its oldest lines as it grows. */
  scrolled: { view: WorkView; back: number } | undefined;
  /** What was last sent to a busy agent, until its transcript shows it. */
  unread?: string | undefined;
}

/** Sub-agents and jobs, or one of the team's pages. */
export type BrowserPage = 'work' | 'team' | 'tasks' | 'mail';

export interface BrowserOverlay {
  type: 'work';
  page: BrowserPage;
  /** How many rows the tasks or the mail are scrolled from where they open. */
  offset: number;
  /** An id, since the list changes order as work ends. */
  selected: string | undefined;
  /** Present while the selected work is shown in place of the list. */
  watch: WatchedWork | undefined;
}

interface BrowserState {
  /** What has been typed to each agent, by handle. It outlasts the panel. */
  workDrafts: Record<string, Draft>;
  /** Sent to an agent but not yet accepted. */
  workOutbox: { id: string; to: string; text: string }[];
}

declare module '../../state.ts' {
  interface Overlays {
    work: BrowserOverlay;
  }
  interface TuiState extends BrowserState {}
}

export const INITIAL_BROWSER: BrowserState = { workDrafts: {}, workOutbox: [] };

/** The part of the state that the browser is drawn from. */
export interface WorkSource extends Pick<TuiState, 'size' | 'overlay' | 'workDrafts'> {
  view: Pick<SessionView, 'work' | 'team'>;
}

export function reduceBrowser(state: TuiState, event: AgentEvent): Partial<TuiState> {
  if (opensSession(state, event))
    return { workDrafts: {}, ...(shownBrowser(state) && { overlay: undefined }) };
  if (event.type === 'accepted') return { workOutbox: state.workOutbox.filter(({ id }) => id !== event.id) };
  if (event.type === 'rejected') return takeBackFromWork(state, event);
  return event.type === 'work-view' ? showView(state, event) : {};
}

function showView(state: TuiState, { id, view }: EventOf<'work-view'>): Partial<TuiState> {
  const panel = shownBrowser(state);
  if (!panel?.watch || panel.selected !== id) return {};
  const { unread } = panel.watch;
  const isRead = unread && view.items.some((item) => item.type === 'user' && item.text.includes(unread));
  return { overlay: { ...panel, watch: { ...panel.watch, view, unread: isRead ? undefined : unread } } };
}

function takeBackFromWork(state: TuiState, { id }: EventOf<'rejected'>): Partial<TuiState> {
  const message = state.workOutbox.find((sent) => sent.id === id);
  if (!message) return {};
  const panel = shownBrowser(state);
  const draft = prepended(message.text, workDraft(state, message.to), ' ');
  return {
    workOutbox: state.workOutbox.filter((sent) => sent !== message),
    workDrafts: { ...state.workDrafts, [message.to]: draft },
    hint: 'Not sent. The text is kept.',
    overlay: panel?.watch ? { ...panel, watch: { ...panel.watch, unread: undefined } } : state.overlay,
  };
}

export function shownBrowser({ overlay }: WorkSource): BrowserOverlay | undefined {
  return overlay?.type === 'work' ? overlay : undefined;
}

/** What can be chosen on the panel's page: the members, or what is under way and then what has ended, latest first. */
export function listedWork(state: WorkSource): Work[] {
  const page = shownBrowser(state)?.page;
  if (page === 'team') return state.view.team?.members.map(asWork) ?? [];
  if (page !== 'work') return [];
  return [
    ...activeWork(state),
    ...nonTeamWork(state)
      .filter((work) => !isActive(work))
      .toReversed(),
  ];
}

export function selectedWork(state: WorkSource): Work | undefined {
  const work = listedWork(state);
  return work.find(({ id }) => id === shownBrowser(state)?.selected) ?? work[0];
}

export function workDraft(state: WorkSource, id: string): Draft {
  return state.workDrafts[id] ?? emptyDraft;
}

export function memberOf({ view: { team } }: WorkSource, workId: string): TeamMember | undefined {
  return team?.members.find((member) => member.workId === workId);
}

/** A member as the panel's keys see it: something to watch, message, stop or take over. */
function asWork(member: TeamMember): Work {
  const { workId, name, startedAt } = member;
  return { id: workId, kind: 'agent', title: name, state: isBusy(member) ? 'running' : 'done', startedAt };
}
