import { randomUUID } from 'node:crypto';
import type { Agent, Clients, EventSink, UserTerminal } from '../protocol/agent.ts';
import type { Command, CommandOf } from '../protocol/command.ts';
import type { EventOf } from '../protocol/event.ts';
import type { Launch, LaunchEnding } from '../protocol/history.ts';
import { EMPTY_VIEW, PROTOCOL_VERSION, reduceView, type SessionView } from '../protocol/session-view.ts';
import { UserError } from '../system/errors.ts';
import { hasWork } from '../system/work-status.ts';

interface Client {
  emit: EventSink;
  /** Absent until it has said `hello`. */
  hello?: CommandOf<'hello'>;
  /** How many events it has, one by one or in a snapshot. */
  seen: number;
  watched?: string;
  /** Whether it came through the socket, and so can be redirected to another host. */
  isRemote: boolean;
  /** Its commands are ignored from then on, since they are meant for the other session. */
  isRedirected?: boolean;
}

/** What these commands lead to goes only to their sender: a takeover, a switch, a draft or a page. */
const PERSONAL_COMMANDS = new Set<Command['type']>(['takeover', 'slash', 'answer']);

/** Serves one agent to any number of clients, which come and go. */
export class ClientHub {
  readonly #clients = new Set<Client>();
  /** By the id that the agent knows, since two clients may choose the same. */
  readonly #requests = new Map<string, { client: Client; requestId: string }>();
  readonly #launches = new Map<string, { client: Client; end(ending: CommandOf<'launch-ended'>): void }>();
  /** Commands that came before the agent had opened. */
  readonly #early: Command[] = [];
  readonly #onLeave = new Set<() => void>();
  readonly #observers: EventSink[] = [];
  readonly #served = Promise.withResolvers<void>();
  #agent: Agent | undefined;
  #view = EMPTY_VIEW;
  #emitted = 0;
  #lastAsker: Client | undefined;

  /** The terminal of the client that asked, for the agent to run a program in. */
  readonly terminal: UserTerminal = {
    isAttached: () => this.#terminalClient() !== undefined,
    run: (launch, signal) => this.#launch(launch, signal),
  };

  readonly clients: Clients = {
    isAttended: () => this.isAttended,
    onLeave: (listener) => {
      this.#onLeave.add(listener);
      return () => void this.#onLeave.delete(listener);
    },
    canRedirect: () => this.#lastAsker?.isRemote === true,
    mustStay: () => this.#clients.size > 1 || hasWork(this.#view),
    redirect: (target) => {
      if (!this.#lastAsker) return;
      this.#lastAsker.isRedirected = true;
      this.#lastAsker.emit({ type: 'switch', target });
    },
  };

  /** Resolves once there is an agent. */
  get served(): Promise<void> {
    return this.#served.promise;
  }

  get clientCount(): number {
    return this.#clients.size;
  }

  /** Whether some client can put questions to a user, or runs in this process. */
  get isAttended(): boolean {
    return [...this.#clients].some(({ hello, isRemote }) => !isRemote || hello?.questions);
  }

  /** Sees every event, with `view` already up to date, and does not count as a client. */
  observe(observer: EventSink): void {
    this.#observers.push(observer);
  }

  get view(): SessionView {
    return this.#view;
  }

  /** `agent` must have been opened with this hub's `emit`. */
  serve(agent: Agent): void {
    this.#agent = agent;
    this.#served.resolve();
    for (const command of this.#early.splice(0)) agent.send(command);
  }

  readonly emit: EventSink = (event) => {
    if (event.type === 'result') return this.#routeResult(event);
    if (event.type === 'draft') return this.#lastAsker?.emit(event);
    if (event.type === 'page' && this.#lastAsker) return this.#lastAsker.emit(event);
    this.#view = reduceView(this.#view, event);
    for (const observer of this.#observers) observer(event);
    const number = ++this.#emitted;
    for (const client of this.#clients) {
      // One that said hello while this event was being handed out has it in its snapshot.
      if (client.seen >= number || (event.type === 'work-view' && event.id !== client.watched)) continue;
      client.seen = number;
      // A client from before `hello` may refuse an event that it does not know.
      if (client.hello || event.type !== 'delivered') client.emit(event);
    }
  };

  /** The client gets every event from now on. Closing what is returned takes it away, and leaves the agent running. */
  connect(emit: EventSink, { isRemote = false } = {}): Agent {
    const client: Client = { emit, isRemote, seen: this.#emitted };
    this.#clients.add(client);
    return { send: (command) => this.#receive(client, command), close: async () => this.#leave(client) };
  }

  /** Counts one client's launches as hung up, or all of them, so that the agent does not wait for their end. */
  abandonLaunches(of?: Client): void {
    for (const [id, { client, end }] of this.#launches) {
      if (!of || client === of) end({ type: 'launch-ended', id, signal: 'SIGHUP' });
    }
  }

  #receive(client: Client, command: Command): void {
    if (!this.#clients.has(client) || client.isRedirected) return;
    if (PERSONAL_COMMANDS.has(command.type)) this.#lastAsker = client;
    const { requestId } = command;
    if (command.type === 'hello') {
      client.hello = command;
      client.seen = this.#emitted;
      client.emit({ type: 'snapshot', version: PROTOCOL_VERSION, view: this.#view });
    } else if (command.type === 'launch-ended') {
      const launch = this.#launches.get(command.id);
      if (launch?.client === client) launch.end(command);
    } else if (command.type === 'watch-work') {
      client.watched = command.id;
      this.#updateWatches();
    } else {
      return this.#forward(requestId === undefined ? command : this.#request(client, command, requestId));
    }
    if (requestId !== undefined) client.emit({ type: 'result', requestId });
  }

  #request(client: Client, command: Command, requestId: string): Command {
    const unique = randomUUID();
    this.#requests.set(unique, { client, requestId });
    return { ...command, requestId: unique };
  }

  #routeResult(result: EventOf<'result'>): void {
    const request = this.#requests.get(result.requestId);
    this.#requests.delete(result.requestId);
    if (request && this.#clients.has(request.client))
      request.client.emit({ ...result, requestId: request.requestId });
  }

  #forward(command: Command): void {
    if (this.#agent) this.#agent.send(command);
    else this.#early.push(command);
  }

  #updateWatches(): void {
    this.#forward({ type: 'watch-work', ids: [...this.#clients].flatMap(({ watched }) => watched ?? []) });
  }

  #leave(client: Client): void {
    this.#clients.delete(client);
    if (client === this.#lastAsker) this.#lastAsker = undefined;
    if (client.watched !== undefined) this.#updateWatches();
    this.abandonLaunches(client);
    for (const listener of this.#onLeave) listener();
  }

  #terminalClient(): Client | undefined {
    const candidates = [...this.#clients].filter(({ hello }) => hello?.terminal);
    // A script's request must not take over a terminal at which someone is typing.
    return this.#lastAsker ? candidates.find((client) => client === this.#lastAsker) : candidates.at(-1);
  }

  async #launch(launch: Launch, signal?: AbortSignal): Promise<LaunchEnding> {
    const client = this.#terminalClient();
    if (!client) throw new UserError('Nothing was started: the terminal that asked has gone.');
    signal?.throwIfAborted();
    const id = randomUUID();
    const ended = Promise.withResolvers<CommandOf<'launch-ended'>>();
    const cancel = (): void => client.emit({ type: 'launch-cancelled', id });
    this.#launches.set(id, { client, end: ended.resolve });
    signal?.addEventListener('abort', cancel);
    client.emit({ type: 'launch', id, launch });
    const { error, exitCode, signal: endedBy } = await ended.promise;
    signal?.removeEventListener('abort', cancel);
    this.#launches.delete(id);
    if (error !== undefined) throw new UserError(error);
    return { exitCode, signal: endedBy };
  }
}
