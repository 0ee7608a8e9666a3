import type { EventSink } from '../../../protocol/agent.ts';
import type { Command } from '../../../protocol/command.ts';
import type { Departure, LeaveKind, LiveSession, Sessions } from '../../../protocol/live.ts';
import { EMPTY_VIEW, reduceView } from '../../../protocol/session-view.ts';
import type { SessionFlags, SessionTarget } from '../../../protocol/target.ts';
import { messageOf } from '../../../system/errors.ts';
import { oneLine } from '../../../system/text.ts';
import { AgentLink } from '../../agent-link.ts';
import { emptyDraft } from '../../input/draft.ts';
import { prepended } from '../../input/field.ts';
import type { TuiStore } from '../../state.ts';
import {
  addressOf,
  changeDashboard,
  isOnScreen,
  NEW_TASK,
  type NewSession,
  shownDashboard,
  selectedSession,
  withEnded,
} from './state.ts';
import { withRunFlags } from '../../../protocol/run-flags.ts';

/** A held arrow key passes over sessions without joining each, and a streamed reply is drawn this often at most. */
const PEEK_MS = 75;

export interface DashboardSources {
  sessions(): Promise<Sessions>;
  /** The agents that can answer a session on this machine. */
  agents(): Promise<string[]>;
  /** Those that baton was started with. */
  flags: SessionFlags;
}

/** The dashboard's ties to other sessions: it lists them all, and is a client of the selected one. */
export class DashboardLinks {
  readonly #store: TuiStore;
  readonly #sources: DashboardSources;
  readonly #leaving = new Set<Promise<unknown>>();
  readonly #stops: (() => void)[] = [];
  /** Texts that came back undelivered after the interface had closed. */
  readonly #unsent: string[] = [];
  #peek: { address: string; link: AgentLink; timer: NodeJS.Timeout | undefined } | undefined;
  #isClosed = false;

  constructor(store: TuiStore, sources: DashboardSources) {
    this.#store = store;
    this.#sources = sources;
  }

  /** Keeps the list up to date from now on, since the status line reads it too. */
  async watch(): Promise<void> {
    const sessions = await this.#sources.sessions();
    if (this.#isClosed) return;
    this.#stops.push(
      this.#store.subscribe(() => this.#followSelection()),
      sessions.watch((live, machineProblems = []) =>
        this.#store.setState((state) => ({
          sessions: withEnded(live, state.sessions ?? [], Date.now()),
          machineProblems,
        })),
      ),
    );
  }

  open(): void {
    this.#store.setState({
      overlay: { type: 'dashboard', selected: undefined, peek: undefined, action: undefined },
    });
    Promise.all([this.#sources.agents(), this.#sources.sessions().then((each) => each.machines())]).then(
      ([agents, machines]) => this.#store.setState({ startChoices: { agents, machines } }),
      (error: unknown) => this.#store.setState({ hint: oneLine(messageOf(error), 200) }),
    );
  }

  /** To the selected session. */
  send(command: Command): void {
    this.#peek?.link.send(command);
  }

  /** Joins it, or resumes it if it has ended. */
  targetOf({ id, machine, agent }: LiveSession): SessionTarget {
    return { flags: { ...this.#flagsFor(agent, machine), resume: id }, machine, continuesRun: true };
  }

  targetOfNew({ agent, worktree, machine }: NewSession): SessionTarget {
    const { approval, yolo, trust }: SessionFlags = machine ? {} : this.#sources.flags;
    const flags = { ...this.#flagsFor(agent, machine), approval, yolo, trust };
    const target = { flags: { ...flags, agent, worktree: worktree || undefined }, machine };
    return machine ? target : withRunFlags(target, this.#sources.flags);
  }

  reply(session: LiveSession, text: string): void {
    this.#deliver(this.targetOf(session), text, addressOf(session), 'Sent.');
  }

  start(choices: NewSession, task: string): void {
    this.#store.setState({ hint: 'Starting…' });
    this.#deliver({ ...this.targetOfNew(choices), unattended: true }, task, NEW_TASK, 'Started.');
  }

  stop(session: LiveSession): void {
    const link = this.#linkTo({ ...this.targetOf(session), onlyIfLive: true }, (event) => {
      if (event.type === 'closed' && event.error) this.#store.setState({ hint: oneLine(event.error, 200) });
    });
    link.start();
    void this.#leave(link, 'stop');
  }

  /** Waits for messages that are on their way, and returns those that did not arrive. */
  async close(): Promise<string[]> {
    this.#isClosed = true;
    for (const stop of this.#stops) stop();
    this.#endPeek();
    await Promise.allSettled(this.#leaving);
    return this.#unsent;
  }

  /** A model's name and address mean something only to the agent and the machine that they were given for. */
  #flagsFor(agent: string, machine: string | undefined): SessionFlags {
    const { agent: given = 'baton', model, baseUrl } = this.#sources.flags;
    return agent === given && !machine ? { model, baseUrl } : {};
  }

  /** Over a link of its own, so that it arrives wherever the selection goes. If it does not, the draft gets it back. */
  #deliver(target: SessionTarget, text: string, draftKey: string, done: string): void {
    let refusal: string | undefined;
    const link = this.#linkTo(target, (event) => {
      if (event.type === 'rejected') refusal = event.reason;
    });
    link.send({ type: 'send', message: { id: crypto.randomUUID(), kind: 'user', text, when: 'next-step' } });
    void this.#leave(link, 'detach', ({ unsent }) => {
      if (refusal === undefined && unsent.length === 0) return this.#store.setState({ hint: done });
      if (this.#isClosed) this.#unsent.push(text);
      this.#store.setState(({ sessionDrafts: drafts }) => ({
        sessionDrafts: { ...drafts, [draftKey]: prepended(text, drafts[draftKey] ?? emptyDraft, ' ') },
        hint: `Not sent, and the text is kept. ${oneLine(refusal ?? 'The session did not answer.', 400)}`,
      }));
    });
  }

  #followSelection(): void {
    const state = this.#store.getState();
    const panel = shownDashboard(state);
    const session = selectedSession(state);
    if (panel && !session) {
      const { sessions = [] } = state;
      const first = sessions.find((each) => !isOnScreen(state, each)) ?? sessions[0];
      const selected = first && addressOf(first);
      // What was meant for a session that has gone must not reach the next.
      const action = panel.action?.type === 'new' ? panel.action : undefined;
      if (selected !== panel.selected) return changeDashboard(this.#store, { selected, action });
    }
    const live = session?.state === 'ended' ? undefined : session;
    if ((live && addressOf(live)) === this.#peek?.address) return;
    this.#endPeek();
    if (live) this.#beginPeek(live);
    changeDashboard(this.#store, { peek: undefined });
  }

  #beginPeek(session: LiveSession): void {
    let view = EMPTY_VIEW;
    const show = (): void => {
      clearTimeout(peek.timer);
      peek.timer = undefined;
      const action = shownDashboard(this.#store.getState())?.action;
      const isAnswered =
        action?.type === 'answer' && !view.questions.some(({ id }) => id === action.dialog.question.id);
      changeDashboard(this.#store, { peek: view, action: isAnswered ? undefined : action });
      if (isAnswered) this.#store.setState({ hint: 'That question has closed.' });
    };
    const link = this.#linkTo({ ...this.targetOf(session), onlyIfLive: true }, (event) => {
      if (this.#peek !== peek) return;
      view = reduceView(view, event);
      if (event.type === 'delta' || event.type === 'tool-progress') peek.timer ??= setTimeout(show, PEEK_MS);
      else show();
      if (event.type === 'closed' && event.error) changeDashboard(this.#store, { peek: event.error });
    });
    const timer = setTimeout(() => link.start(), PEEK_MS) as NodeJS.Timeout | undefined;
    const peek = { address: addressOf(session), link, timer };
    this.#peek = peek;
  }

  #endPeek(): void {
    if (!this.#peek) return;
    clearTimeout(this.#peek.timer);
    void this.#leave(this.#peek.link, 'detach');
    this.#peek = undefined;
  }

  #linkTo(target: SessionTarget, emit: EventSink): AgentLink {
    return new AgentLink(target, async (to) => (await this.#sources.sessions()).link(to, emit));
  }

  async #leave(link: AgentLink, how: LeaveKind, onLeft?: (departure: Departure) => void): Promise<void> {
    const left = link.leave(how).then((departure) => departure && onLeft?.(departure));
    this.#leaving.add(left);
    await left;
    this.#leaving.delete(left);
  }
}
