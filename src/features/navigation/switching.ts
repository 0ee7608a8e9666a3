import { UserError } from '../../system/errors.ts';
import type { Feature, SessionHost, SlashCommand } from '../../protocol/feature.ts';
import { oneLine, plural } from '../../system/text.ts';
import { isActive } from '../../system/work-status.ts';
import type { SessionRecord } from '../../store/session-record.ts';
import { SessionBusyError, type Store } from '../../store/store.ts';
import type { SessionManager } from '../../session/manager.ts';
import { choose } from '../model-choice/dialogue.ts';
import { type Clients } from '../../protocol/agent.ts';
import { type SessionFlags } from '../../protocol/target.ts';
import { withRunFlags } from '../../protocol/run-flags.ts';
import { bareId } from '../../protocol/session-id.ts';

const LISTED_SESSIONS = 200;
/** A picker aligns labels up to half its width, which is this at 80 columns. */
export const LABEL_LENGTH = 39;

/** Sends the client that asked to a session in another host, with the flags that this one was given. */
interface ClientRedirect {
  clients: Clients;
  flags: SessionFlags;
}

/** `/new`, `/resume`, `/fork` and `/rename`. */
export class SessionSwitching implements Feature {
  readonly #host: SessionHost;
  readonly #store: Store;
  readonly #manager: SessionManager;
  readonly #redirect: ClientRedirect | undefined;
  /** Whom the flags were meant for. Another may answer by now. */
  readonly #firstAgent: string;
  #running = false;
  #warning: { losses: string; outdated: AbortController } | undefined;

  constructor(host: SessionHost, store: Store, manager: SessionManager, redirect?: ClientRedirect) {
    this.#redirect = redirect;
    this.#host = host;
    this.#firstAgent = host.info.agent;
    this.#store = store;
    this.#manager = manager;
  }

  readonly observe: Feature['observe'] = (event) => {
    if (event.type === 'status') this.#running = event.status.state !== 'idle';
    if (this.#warning && this.#warning.losses !== this.#losses()) this.#warning.outdated.abort();
  };

  commands(): SlashCommand[] {
    return [
      { name: 'new', summary: 'Start a new session', run: () => this.#startNew() },
      {
        name: 'resume',
        summary: 'Switch to an earlier session',
        argument: '[id]',
        run: (id) => this.resume(id),
      },
      {
        name: 'fork',
        summary: 'Go on in a copy of this session',
        argument: '[title]',
        run: (title) => this.#fork(title),
      },
      {
        name: 'rename',
        summary: 'Give this session a title',
        argument: '<title>',
        run: (title) => this.#rename(title),
      },
    ];
  }

  /** Takes any unique prefix of an id. Without one, it offers this workspace's sessions. */
  async resume(given: string): Promise<void> {
    const wanted = bareId(given) || (await this.#pick());
    if (!wanted) return;
    const { id } = this.#store.header(wanted);
    if (id === this.#host.info.id) throw new UserError('You are already in that session.');
    try {
      if (this.#redirect?.clients.canRedirect() && this.#store.isOpen(id)) return this.#send({ resume: id });
      await this.#goTo({ resume: id }, () => this.#store.open(id));
    } catch (error) {
      if (!(error instanceof SessionBusyError)) throw error;
      const fork = await this.#confirm('That session is open in another baton.', 'Go on in a copy of it');
      if (fork) await this.leaveFor(() => this.#store.fork(id), forkedFrom(id));
    }
  }

  #startNew(): Promise<void> {
    const { workspace } = this.#host.info;
    const agent = this.#store.homeAgent(this.#host.info);
    return this.#goTo({ agent }, () => this.#store.create({ workspace, agent }));
  }

  async #fork(title: string): Promise<void> {
    const { info } = this.#host;
    if (info.title === '') throw new UserError('There is nothing to fork yet.');
    const fork = (): SessionRecord => this.#store.fork(info.id, oneLine(title) || undefined);
    if (!this.#mustStay()) return this.leaveFor(fork, forkedFrom(info.id));
    const copy = fork();
    copy.close();
    this.#send({ resume: copy.header.id }, forkedFrom(info.id));
  }

  #rename(given: string): void {
    const title = oneLine(given);
    if (!title) throw new UserError('Give the new title, as in: /rename Flaky checkout test');
    this.#host.update({ title });
    this.#host.tell(`Renamed to "${title}"`, { passing: true });
  }

  async #pick(): Promise<string | undefined> {
    const { id: current, workspace } = this.#host.info;
    const sessions = this.#store.recent(workspace, LISTED_SESSIONS).filter(({ id }) => id !== current);
    const agentWidth = Math.max(...sessions.map(({ agent }) => agent.length));
    const choices = sessions.map(({ id, title, agent, updatedAt }) => ({
      id,
      label: oneLine(title, LABEL_LENGTH),
      detail: `${agent.padEnd(agentWidth)}  ${formatTime(updatedAt)}`,
    }));
    if (choices.length === 0) {
      throw new UserError('This folder has no other baton session. /find-sessions searches everywhere.');
    }
    return (await choose({ host: this.#host }, { title: 'Resume a session', choices }))?.id;
  }

  async leaveFor(open: () => SessionRecord | Promise<SessionRecord>, greeting?: string): Promise<void> {
    // With nothing to ask, the switch starts in this tick, so that the next command reaches the new session.
    if (this.#losses() && !(await this.mayLeave())) return;
    await this.#manager.switchTo(open(), greeting);
  }

  /** A session that is still needed goes on in this host, and the client goes to another. */
  async #goTo(flags: SessionFlags, open: () => SessionRecord): Promise<void> {
    return this.#mustStay() ? this.#send(flags) : this.leaveFor(open);
  }

  #mustStay(): boolean {
    const clients = this.#redirect?.clients;
    return clients !== undefined && clients.canRedirect() && clients.mustStay();
  }

  #send(wanted: SessionFlags, greeting = this.#leftRunning()): void {
    const { workspace, agent } = this.#host.info;
    const { model, baseUrl, approval, yolo, trust } = this.#redirect?.flags ?? {};
    // A model's name means something only to the agent that it was given for.
    const next =
      typeof wanted.resume === 'string'
        ? this.#store.homeAgent(this.#store.header(wanted.resume))
        : (wanted.agent ?? agent);
    const isSameAgent = next === this.#firstAgent;
    const flags = { model: isSameAgent ? model : undefined, baseUrl, approval, yolo, trust, ...wanted };
    this.#redirect?.clients.redirect(withRunFlags({ flags, workspace, greeting }, this.#redirect.flags));
  }

  #leftRunning(): string | undefined {
    return this.#losses()
      ? `"${oneLine(this.#host.info.title, 40) || 'untitled'}" goes on. /sessions shows it.`
      : undefined;
  }

  /** Asks before leaving stops a run or background work. The question is renewed when that changes. */
  async mayLeave(): Promise<boolean> {
    const losses = this.#losses();
    if (!losses) return true;
    const outdated = new AbortController();
    this.#warning = { losses, outdated };
    const title = `Leaving this session stops ${losses}. Waiting messages stay with it.`;
    const agreed = await this.#confirm(title, 'Stop and leave', outdated.signal);
    this.#warning = undefined;
    return agreed || (outdated.signal.aborted && this.mayLeave());
  }

  #losses(): string {
    const active = this.#host.work.list().filter(isActive).length;
    const losses = [this.#running && 'the run', active > 0 && plural(active, 'background task')];
    return losses.filter(Boolean).join(' and ');
  }

  async #confirm(title: string, action: string, signal?: AbortSignal): Promise<boolean> {
    const choices = [
      { id: 'yes', label: action },
      { id: 'no', label: 'Stay here' },
    ];
    return (await choose({ host: this.#host, signal }, { title, choices }))?.id === 'yes';
  }
}

function forkedFrom(id: string): string {
  return `You are now in a copy. /resume ${id.slice(0, 8)} returns to the original.`;
}

export function formatTime(at: number): string {
  return new Date(at).toLocaleString('en-GB', {
    day: '2-digit',
    month: 'short',
    hour: '2-digit',
    minute: '2-digit',
  });
}
