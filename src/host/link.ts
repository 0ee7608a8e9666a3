import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { EventSink } from '../protocol/agent.ts';
import type { Command, CommandOf } from '../protocol/command.ts';
import { type AgentEvent, type EventOf, eventSchema, type SessionInfo } from '../protocol/event.ts';
import type { Departure, LeaveKind, SessionLink } from '../protocol/live.ts';
import { EMPTY_VIEW, PROTOCOL_VERSION, reduceView } from '../protocol/session-view.ts';
import type { SessionTarget } from '../protocol/target.ts';
import { messageOf, UsageError } from '../system/errors.ts';
import { log } from '../system/log.ts';
import type { Dial, Wire } from './dial.ts';

/** Hosts that end before they have taken a message. Past this many in a row, another would do no better. */
const MAX_ATTEMPTS = 8;
const RETRY_MS = 100;
/** How long leaving waits for a host that does not answer. */
const LEAVE_MS = 10_000;

type Closed = EventOf<'closed'>;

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
  #view = EMPTY_VIEW;
  /** Where to go once the present host has let this client go. */
  #next: SessionTarget | undefined;
  #leaving: LeaveKind | undefined;
  #departure = { running: false, notes: '' };
  #hasWarned = false;

  constructor(dial: Dial, target: SessionTarget, hello: CommandOf<'hello'>, emit: EventSink) {
    this.#dial = dial;
    this.#target = target;
    this.#hello = hello;
    this.#emit = emit;
    this.#start();
  }

  send(command: Command): void {
    this.#outbox.push({ command, isWritten: false });
    this.#flush();
    this.#start();
  }

  goTo(target: SessionTarget): void {
    if (!this.#running) {
      this.#retarget(target);
      return this.#start();
    }
    this.#next = target;
    this.#flush();
  }

  async leave(how: LeaveKind): Promise<Departure> {
    this.#leaving ??= how;
    this.#flush();
    await Promise.race([this.#running, sleep(LEAVE_MS, undefined, { ref: false })]);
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
    for (let attempt = 1, target = this.#target; ; attempt++) {
      const { closed, wasServed } = await this.#visit(target);
      if (wasServed) attempt = 0;
      const reason = closed?.reason;
      if (this.#next && (reason === 'left' || this.#outbox.every(({ isWritten }) => !isWritten))) {
        this.#retarget(this.#next);
        target = this.#target;
        attempt = 0;
        if (!this.#leaving || this.#outbox.length > 0) continue;
      }
      const hasMessages = this.#outbox.some(({ command }) => command.type === 'send');
      if (this.#leaving && !hasMessages) return;
      if (closed && (reason === 'failed' || reason === 'stopped')) return this.#giveUp(closed);
      if (attempt === MAX_ATTEMPTS)
        return this.#giveUp({ type: 'closed', reason: 'failed', error: closed?.error ?? this.#lastWords() });
      // With nothing to deliver, only a link that broke under a living host is mended.
      const onlyIfLive = !closed && !hasMessages && this.#view.info !== undefined;
      target = {
        ...this.#sameSession(),
        onlyIfLive: onlyIfLive || (!hasMessages && this.#target.onlyIfLive),
      };
      await sleep(RETRY_MS * attempt);
    }
  }

  /** One connection, to its end. Without `closed`, it broke. */
  async #visit(target: SessionTarget): Promise<{ closed?: Closed; wasServed: boolean }> {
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
    const isResending = this.#outbox.some(({ isWritten }) => isWritten);
    for (const entry of this.#outbox) entry.isWritten = false;
    // The last host may have stored a message without saying so, and a restart holds what it finds.
    if (isResending) this.#outbox.push({ command: { type: 'release' }, isWritten: false });
    this.#write(this.#hello);
    this.#flush();

    let closed: Closed | undefined;
    let wasServed = false;
    try {
      for await (const line of wire.lines) {
        const event = this.#parse(line);
        if (event?.type === 'closed') closed = event;
        else if (event) wasServed = this.#receive(event) || wasServed;
      }
    } catch (error) {
      log('link', { error: messageOf(error) });
    }
    this.#wire = undefined;
    const running = closed?.reason === 'left';
    const waitsForExit = closed ? !running && !this.#next : !wasServed;
    this.#departure = { running, notes: (waitsForExit && (await wire.exited)) || '' };
    wire.release();
    return { closed, wasServed };
  }

  /** Returns whether the event shows a session that has opened. */
  #receive(event: AgentEvent): boolean {
    if (event.type === 'switch') {
      // That host takes nothing more from this client, so what it has not acknowledged is for the next.
      for (const entry of this.#outbox) entry.isWritten = false;
      this.goTo({ ...event.target, machine: this.#target.machine });
      return false;
    }
    // A host that is still opening has nothing to show, and the last view is better than a blank.
    if (event.type === 'snapshot' && !event.view.info && this.#view.info) return false;
    if (event.type === 'snapshot' && event.version !== PROTOCOL_VERSION) this.#warnOfVersion();
    if (event.type === 'accepted' || event.type === 'rejected') {
      this.#outbox = this.#outbox.filter(
        ({ command }) => command.type !== 'send' || command.message.id !== event.id,
      );
      this.#flush();
    }
    this.#pass(event);
    return this.#view.info !== undefined;
  }

  #pass(event: AgentEvent): void {
    this.#view = reduceView(this.#view, event);
    this.#emit(event);
  }

  #flush(): void {
    if (!this.#wire) return;
    if (!this.#next) {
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
    this.#wire?.write(JSON.stringify(command));
  }

  #retarget(target: SessionTarget): void {
    this.#target = target;
    this.#next = undefined;
    this.#view = EMPTY_VIEW;
  }

  /** The session as it now is, whatever flags first opened it. */
  #sameSession(): SessionTarget {
    const { info } = this.#view;
    return info ? resuming(info, this.#target) : this.#target;
  }

  /** Messages go back to their sender, and the screen stops showing work that is no longer going on. */
  #giveUp(closed: Closed): void {
    const reason = closed.error ?? 'The session was stopped.';
    for (const { command } of this.#outbox.splice(0)) {
      if (command.type === 'send') this.#emit({ type: 'rejected', id: command.message.id, reason });
      if (command.requestId) this.#emit({ type: 'result', requestId: command.requestId, error: reason });
    }
    this.#target = { ...this.#sameSession(), onlyIfLive: false };
    this.#pass(closed);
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
    const text = 'This session runs another version of baton, so some of what it does may not be shown.';
    this.#emit({
      type: 'item',
      item: { type: 'info', id: randomUUID(), at: Date.now(), level: 'warning', text },
    });
  }
}

function resuming(
  { id, approval }: SessionInfo,
  { flags, machine, unattended }: SessionTarget,
): SessionTarget {
  const { model, baseUrl, trust } = flags;
  return { flags: { resume: id, approval, model, baseUrl, trust }, machine, unattended };
}
