import type { Command } from '../protocol/command.ts';
import type { AgentEvent, EventOf } from '../protocol/event.ts';
import type { Departure, LeaveKind, SessionLink } from '../protocol/live.ts';
import type { SessionTarget } from '../protocol/target.ts';
import { UsageError, UserError } from '../system/errors.ts';
import { AgentLink } from './agent-link.ts';
import { textOf } from './input/draft.ts';
import { shownDashboard } from './panels/dashboard/state.ts';
import type { TuiStore } from './state.ts';

interface Options {
  connect(target: SessionTarget): Promise<SessionLink>;
  /** Another client has stopped the session, and there is no dashboard to fall back to. */
  onStopped(): void;
}

/** The link to the session on screen, as the user switches from one session to another. */
export class CurrentSession {
  readonly #store: TuiStore;
  readonly #options: Options;
  #link: AgentLink;
  /** From picking a session in the dashboard until that session has opened. */
  #isSwitching = false;
  #stopped: Pick<Departure, 'notes' | 'unsent'> = { notes: '', unsent: [] };

  constructor(store: TuiStore, first: SessionTarget, options: Options) {
    this.#store = store;
    this.#options = options;
    this.#link = new AgentLink(first, options.connect);
  }

  start(): void {
    this.#link.start();
  }

  readonly send = (command: Command): void => {
    if (this.#store.getState().isDetached) this.#store.setState({ isDetached: false, machine: undefined });
    this.#link.send(command);
  };

  readonly goTo = (target: SessionTarget): void => {
    this.#isSwitching = true;
    this.#link.goTo(target);
    this.#store.setState({ overlay: undefined, isDetached: false, machine: target.machine });
  };

  /** The error that ends the interface, if the event says that the first session could not be opened. */
  startFailure(event: AgentEvent): UserError | undefined {
    if (event.type !== 'closed' || !event.error) return undefined;
    if (this.#store.getState().view.info || this.#isSwitching) return undefined;
    return new (event.isUsage ? UsageError : UserError)(event.error);
  }

  hear(event: AgentEvent): void {
    if (event.type === 'session' || (event.type === 'snapshot' && event.view.info)) this.#isSwitching = false;
    if (event.type === 'closed') this.#onClosed(event);
  }

  async leave(how: LeaveKind): Promise<Departure> {
    const { running = false, notes = '', unsent = [] } = (await this.#link.leave(how)) ?? {};
    const stopped = this.#stopped;
    return { running, notes: `${stopped.notes}\n${notes}`, unsent: [...stopped.unsent, ...unsent] };
  }

  /** A session that has only lost its host stays on screen, and the next message starts another. */
  #onClosed({ reason }: EventOf<'closed'>): void {
    const state = this.#store.getState();
    if (this.#isSwitching || (reason === 'stopped' && shownDashboard(state))) {
      this.#isSwitching = false;
      this.#link = new AgentLink({ flags: {} }, this.#options.connect);
      this.#store.setState({ isDetached: true });
    } else if (reason === 'stopped') {
      const unsent = [textOf(state.draft)].filter(Boolean);
      this.#stopped = { notes: 'The session was stopped from elsewhere.', unsent };
      this.#options.onStopped();
    }
  }
}
