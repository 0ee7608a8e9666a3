import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { EventSink } from '../protocol/agent.ts';
import { type Command, type CommandOf, requestSchema } from '../protocol/command.ts';
import { type AgentEvent, type EventOf, eventSchema, type SessionInfo } from '../protocol/event.ts';
import type { Departure, LeaveKind, SessionLink } from '../protocol/live.ts';
import { withRunFlags } from '../protocol/run-flags.ts';
import { EMPTY_VIEW, PROTOCOL_VERSION, reduceView } from '../protocol/session-view.ts';
import type { SessionTarget } from '../protocol/target.ts';
import { messageOf, UsageError } from '../system/errors.ts';
import { log } from '../system/log.ts';
import { type Dial, UnreachableError, type Wire } from './dial.ts';

/** Hosts that end before they have taken a message. Past this many in a row, another would do no better. */
const MAX_FAILURES = 8;
const RETRY_MS = 100;
/** How long leaving waits for a host that does not answer. */
const LEAVE_MS = 10_000;

/** The longest wait between tries to reach another machine again. */
const MAX_RECONNECT_MS = 15_000;
/** These come to the same if a host gets them twice. */
const REPEATABLE = new Set<Command['type']>(['answer', 'edit', 'drop', 'steer', 'stop-work']);
/** The link itself says these again, as far as they are needed. */
const OWN = new Set<Command['type']>(['hello', 'leave', 'send', 'release', 'watch-work']);

type Closed = EventOf<'closed'>;

/** How one connection ended. With neither `closed` nor `dropped`, the host died. */
interface Visit {
  closed?: Closed;
  /** Why the link to another machine failed. */
  dropped?: string;
  wasServed: boolean;
}

/**
 * A client's side of a session in a host. It keeps each message until a host has it on disk, and sends it again to the
 * next host if that one ends first. It starts a host only for a command: nothing respawns by itself.
 */
export class HostLink implements SessionLink {
  readonly #dial: Dial;
  readonly #emit: EventSink;
  readonly #hello: CommandOf<'hello'>;
  /** Not yet written to any host, or messages that none has acknowledged. In order. */
  #outbox: { command: Command; isWritten: boolean }[] = [];
  #target: SessionTarget;
  #wire: Wire | undefined;
  #running: Promise<void> | undefined;
  /** Connections in a row that ended before a host had shown the session. */
  #failures = 0;
  #view = EMPTY_VIEW;
  #firstAgent: string | undefined;
  /** Where to go once the present host has let this client go. */
  #next: SessionTarget | undefined;
  #leaving: LeaveKind | undefined;
  #departure = { running: false, notes: '' };
  #hasWarned = false;
  #hasLeft = false;
  /** Whether the present host has shown its session. */
  #isServed = false;
  #isReconnecting = false;
  /** Ends the wait before the next try. */
  #hurry: (() => void) | undefined;
  /** What a new host has to be told again. */
  #watch: Command | undefined;
  /** The ids of written commands whose `result` has not come. */
  readonly #requests = new Set<string>();

  constructor(dial: Dial, target: SessionTarget, hello: CommandOf<'hello'>, emit: EventSink) {
    this.#dial = dial;
    this.#target = target;
    this.#hello = hello;
    this.#emit = emit;
    this.#start();
  }

  send(command: Command): void {
    if (command.type === 'watch-work') this.#watch = { type: 'watch-work', id: command.id };
    this.#outbox.push({ command, isWritten: false });
    this.#flush();
    this.#hurry?.();
    this.#start();
  }

  goTo(target: SessionTarget): void {
    if (!this.#running) {
      this.#retarget(target);
      return this.#start();
    }
    this.#next = target;
    this.#flush();
    this.#hurry?.();
    // The user is not kept waiting by a machine that they are leaving.
    if (this.#isReconnecting || (this.#target.machine !== undefined && !this.#isServed))
      this.#wire?.release();
  }

  async leave(how: LeaveKind): Promise<Departure> {
    this.#leaving ??= how;
    this.#flush();
    this.#hurry?.();
    const { machine } = this.#target;
    // With the link down, it is worth a last try only if there is something to deliver.
    const isPointless = this.#isReconnecting && how !== 'stop' && this.#outbox.length === 0;
    if (!isPointless) await Promise.race([this.#running, sleep(LEAVE_MS, undefined, { ref: false })]);
    this.#hasLeft = true;
    if (machine !== undefined && this.#view.info && (this.#running || this.#isReconnecting)) {
      const notes = how === 'stop' ? `${machine} did not answer, so the session was not stopped.\n` : '';
      this.#departure = { running: true, notes };
    }
    this.#wire?.release();
    const unsent = this.#outbox.flatMap(({ command }) =>
      command.type === 'send' ? command.message.text : [],
    );
    return { ...this.#departure, unsent };
  }

  #start(): void {
    if (!this.#leaving) this.#running ??= this.#run().finally(() => (this.#running = undefined));
  }

  /** Goes from host to host for as long as there is a reason to. */
  async #run(): Promise<void> {
    this.#failures = 0;
    let target: SessionTarget | undefined = this.#target;
    while (target) {
      const visit = await this.#visit(target);
      if (this.#hasLeft) return;
      this.#failures = visit.wasServed ? 0 : this.#failures + 1;
      if (this.#hasMovedOn(visit))
        target = this.#leaving && this.#outbox.length === 0 ? undefined : this.#target;
      else if (visit.dropped) target = await this.#afterDrop(visit.dropped);
      else target = await this.#afterHost(visit.closed, target);
    }
  }

  /** Takes up the session that the user is going to, unless this one still has to acknowledge a message. */
  #hasMovedOn({ closed, dropped }: Visit): boolean {
    if (!this.#next) return false;
    if (dropped && this.#view.info)
      this.#handBack(`${this.#target.machine} did not answer, so this may not have arrived.`);
    if (closed?.reason !== 'left' && this.#outbox.some(({ isWritten }) => isWritten)) return false;
    this.#retarget(this.#next);
    return true;
  }

  /** What to dial after the host that `tried` led to has ended, if anything. */
  async #afterHost(closed: Closed | undefined, tried: SessionTarget): Promise<SessionTarget | undefined> {
    const reason = closed?.reason;
    const hasMessages = this.#outbox.some(({ command }) => command.type === 'send');
    if (this.#leaving && !hasMessages) return undefined;
    // An empty session is not kept when its host ends, so another takes its place.
    if (reason === 'failed' && this.#isReconnecting && !this.#view.info?.title && tried !== this.#target)
      return this.#target;
    if (closed && (reason === 'failed' || reason === 'stopped')) return void this.#giveUp(closed);
    if (this.#failures >= MAX_FAILURES)
      return void this.#giveUp({
        type: 'closed',
        reason: 'failed',
        error: closed?.error ?? this.#lastWords(),
      });
    // With nothing to deliver, only a link that broke under a living host is mended.
    const hasBroken = !closed && this.#view.info !== undefined;
    const onlyIfLive = !hasMessages && (hasBroken || (reason !== 'restart' && this.#target.onlyIfLive));
    await sleep(RETRY_MS * this.#failures);
    return { ...this.#sameSession(), onlyIfLive };
  }

  /** What to dial after the link to another machine has dropped, if anything. Waits a little longer each time. */
  async #afterDrop(problem: string): Promise<SessionTarget | undefined> {
    // A machine that never answered is a mistake to report, and a script has nobody to tell it to stop trying.
    if (!this.#view.info || (!this.#hello.questions && this.#failures >= MAX_FAILURES))
      return void this.#giveUp({ type: 'closed', reason: 'failed', error: problem });
    if (!this.#isReconnecting) this.#tell(`${problem} Reconnecting; your messages will wait.`);
    this.#isReconnecting = true;
    if (this.#leaving && this.#failures > 0) return undefined;
    if (!this.#leaving) {
      const detail = `reconnecting to ${this.#target.machine}`;
      this.#pass({ type: 'status', status: { state: this.#view.status.state, detail } });
      await new Promise<void>((resolve) => {
        const timer = setTimeout(resolve, Math.min(RETRY_MS * 2 ** this.#failures, MAX_RECONNECT_MS));
        this.#hurry = () => (clearTimeout(timer), resolve());
      });
    }
    // It may have finished its work and ended meanwhile, and the user has yet to see the result.
    return { ...this.#sameSession(), onlyIfLive: false };
  }

  /** One connection, to its end. */
  async #visit(target: SessionTarget): Promise<Visit> {
    let wire: Wire;
    try {
      wire = this.#wire = await this.#dial(target);
    } catch (error) {
      const wasLost = target.onlyIfLive && this.#view.info;
      const failure = wasLost
        ? "The session's process ended unexpectedly. Send a message to go on."
        : messageOf(error);
      // A message may have been typed meanwhile, and is a reason to start a host after all.
      if (wasLost && this.#outbox.length > 0)
        return { closed: { type: 'closed', reason: 'idle' }, wasServed: false };
      return {
        closed: { type: 'closed', reason: 'failed', error: failure, isUsage: error instanceof UsageError },
        wasServed: false,
      };
    }
    if (this.#hasLeft || (this.#next && target.machine !== undefined)) wire.release();
    const isResending = this.#outbox.some(({ isWritten }) => isWritten);
    for (const entry of this.#outbox) entry.isWritten = false;
    // The last host may have stored a message without saying so, and a restart holds what it finds.
    if (isResending) this.#outbox.push({ command: { type: 'release' }, isWritten: false });
    // Another machine gets none of this login's variables, and cannot run a program in this terminal.
    const isRemote = target.machine !== undefined;
    this.#write(isRemote ? { ...this.#hello, terminal: false, env: undefined } : this.#hello);
    if (this.#watch) this.#write(this.#watch);
    this.#flush();

    let closed: Closed | undefined;
    let dropped: string | undefined;
    try {
      for await (const line of wire.lines) {
        const event = this.#parse(line);
        if (event?.type === 'closed') closed = event;
        else if (event && !(isRemote && event.type === 'launch')) this.#receive(event);
      }
    } catch (error) {
      log('link', { error });
      if (error instanceof UnreachableError && !closed) dropped = error.message;
    }
    const wasServed = this.#isServed;
    this.#isServed = false;
    this.#wire = undefined;
    this.#settleCommands(dropped ? wire.unconfirmed : []);
    const running = closed?.reason === 'left';
    const waitsForExit = closed ? !running && !this.#next : !wasServed;
    this.#departure = { running, notes: (waitsForExit && (await wire.exited)) || '' };
    wire.release();
    return { closed, dropped, wasServed };
  }

  /** After a connection has ended, no command is left without either another try or a word to its sender. */
  #settleCommands(unconfirmed: string[] = []): void {
    const lost = unconfirmed.map((line) => requestSchema.parse(JSON.parse(line)));
    const again = lost.filter(({ type }) => REPEATABLE.has(type));
    this.#outbox.unshift(...again.map((command) => ({ command, isWritten: false })));
    for (const command of lost) {
      if (REPEATABLE.has(command.type) || OWN.has(command.type) || command.requestId) continue;
      const name = command.type === 'slash' ? `/${command.name}` : `Your last command (${command.type})`;
      this.#tell(`${name} may not have arrived before the link dropped.`);
    }
    for (const { command } of this.#outbox) this.#requests.delete(command.requestId ?? '');
    for (const requestId of this.#requests)
      this.#emit({ type: 'result', requestId, error: 'The connection ended before the session answered.' });
    this.#requests.clear();
  }

  #receive(event: AgentEvent): void {
    if (event.type === 'switch') {
      // That host takes nothing more from this client, so what it has not acknowledged is for the next.
      for (const entry of this.#outbox) entry.isWritten = false;
      this.#next = { ...event.target, machine: this.#target.machine };
      return this.#flush();
    }
    // The conversation is on the screen already, and a new host for it is no reason to print it again.
    if (event.type === 'session' && this.#isReconnecting && event.info.id === this.#view.info?.id)
      return this.#receive({
        type: 'snapshot',
        version: PROTOCOL_VERSION,
        view: reduceView(this.#view, event),
      });
    // A host that is still opening has nothing to show, and the last view is better than a blank.
    if (event.type === 'snapshot' && !event.view.info && this.#view.info) return;
    if (event.type === 'result') this.#requests.delete(event.requestId);
    if (event.type === 'accepted' || event.type === 'rejected') {
      this.#outbox = this.#outbox.filter(
        ({ command }) => command.type !== 'send' || command.message.id !== event.id,
      );
      this.#flush();
    }
    this.#pass(event);
    if (event.type === 'snapshot' && event.version !== PROTOCOL_VERSION) this.#warnOfVersion();
    if (this.#isServed || !this.#view.info) return;
    this.#isServed = true;
    if (this.#isReconnecting) this.#tell(`Reconnected to ${this.#target.machine}.`, 'info');
    this.#isReconnecting = false;
    if (this.#target.machine !== undefined) this.#flush();
  }

  #pass(event: AgentEvent): void {
    this.#view = reduceView(this.#view, event);
    this.#firstAgent ??= this.#view.info?.agent;
    this.#emit(event);
  }

  #flush(): void {
    if (!this.#wire) return;
    if (!this.#next) {
      // Were the link to drop before the session's id is known, a message would be sent again to a second session.
      if (this.#target.machine !== undefined && !this.#isServed) return;
      for (const entry of this.#outbox) {
        if (!entry.isWritten) this.#write(entry.command);
        entry.isWritten = true;
      }
      this.#outbox = this.#outbox.filter(({ command }) => command.type === 'send');
    }
    if (this.#outbox.some(({ isWritten }) => isWritten)) return;
    if (this.#next) this.#write({ type: 'leave', how: 'detach' });
    else if (this.#leaving) this.#write({ type: 'leave', how: this.#leaving });
  }

  #write(command: Command): void {
    if (command.requestId) this.#requests.add(command.requestId);
    this.#wire?.write(JSON.stringify(command));
  }

  #retarget(target: SessionTarget): void {
    this.#target = target;
    this.#next = undefined;
    this.#failures = 0;
    this.#view = EMPTY_VIEW;
    this.#firstAgent = undefined;
    this.#watch = undefined;
    this.#isReconnecting = false;
  }

  /** The session as it now is, whatever flags first opened it. */
  #sameSession(): SessionTarget {
    const { info } = this.#view;
    return info ? resuming(info, this.#target, this.#firstAgent) : this.#target;
  }

  /** Messages go back to their sender, and the screen stops showing work that is no longer going on. */
  #giveUp(closed: Closed): void {
    this.#handBack(closed.error ?? 'The session was stopped.');
    this.#isReconnecting = false;
    this.#target = { ...this.#sameSession(), onlyIfLive: false };
    this.#pass(closed);
  }

  #handBack(reason: string): void {
    for (const { command } of this.#outbox.splice(0)) {
      if (command.type === 'send') this.#emit({ type: 'rejected', id: command.message.id, reason });
      if (command.requestId) this.#emit({ type: 'result', requestId: command.requestId, error: reason });
    }
  }

  #lastWords(): string {
    return `The session's process keeps ending. ${this.#departure.notes.trim() || 'Set BATON_LOG to a file to see why.'}`;
  }

  #parse(line: string): AgentEvent | undefined {
    try {
      return eventSchema.parse(JSON.parse(line));
    } catch {
      log('dropped-event', { line });
      this.#warnOfVersion();
      return undefined;
    }
  }

  #warnOfVersion(): void {
    if (this.#hasWarned) return;
    this.#hasWarned = true;
    this.#tell(
      'This session runs another version of baton, so some of what it does may not be shown. To fix that, stop it and resume it.',
    );
  }

  #tell(text: string, level: 'info' | 'warning' = 'warning'): void {
    this.#emit({ type: 'item', item: { type: 'info', id: randomUUID(), at: Date.now(), level, text } });
  }
}

/** The terms on which another host goes on with the session, which `firstAgent` answered when the flags were given. */
function resuming(
  { id, agent, approval }: SessionInfo,
  { flags, machine, unattended }: SessionTarget,
  firstAgent: string | undefined,
): SessionTarget {
  const { baseUrl, trust } = flags;
  // A model's name means something only to the agent that it was given for. With a server, that is always baton.
  const model = baseUrl || agent === firstAgent ? flags.model : undefined;
  return withRunFlags(
    { flags: { resume: id, approval, model, baseUrl, trust }, machine, unattended, continuesRun: true },
    flags,
  );
}
