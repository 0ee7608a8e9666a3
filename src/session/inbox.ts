import type { EventSink } from '../protocol/agent.ts';
import { UserError } from '../system/errors.ts';
import { MAX_MESSAGE_LENGTH, type Message, type PendingMessage } from '../protocol/inbox.ts';
import { imagesAfterEdit, withoutBytes } from '../protocol/images.ts';
import { checkImages } from '../tools/images/limits.ts';
import { oneLine } from '../system/text.ts';
import type { NewItem } from '../protocol/transcript.ts';
import type { Settled } from '../store/inbox-table.ts';
import type { SessionRecord } from '../store/session-record.ts';
import type { Transcript } from './transcript.ts';

const isDue = (message: Message): boolean => (message.dueAt ?? 0) <= Date.now();
const isUsers = (message: Message): boolean => message.kind === 'user';
const isHeldInQueue = (message: PendingMessage): boolean =>
  isUsers(message) && message.state !== 'waiting' && message.when === 'after-run';

/**
 * Everything on its way to the model. Each method is one transaction,
 * so a crash at any moment leaves a message either pending here or in the transcript.
 */
export class Inbox {
  readonly #record: SessionRecord;
  readonly #transcript: Transcript;
  readonly #emit: EventSink;
  readonly #onChange: () => void;
  /** Nothing starts a run until the user speaks. Not stored: it must work on a full disk, and a restart holds all. */
  #paused = false;
  /** Stored as unconfirmed, and awaiting another vendor's acknowledgement. Until then they still show as waiting. */
  readonly #inFlight = new Set<string>();

  constructor(record: SessionRecord, transcript: Transcript, emit: EventSink, onChange: () => void) {
    this.#record = record;
    this.#transcript = transcript;
    this.#emit = emit;
    this.#onChange = onChange;
  }

  pending(): PendingMessage[] {
    const stored = this.#record.inbox
      .pending()
      .map((each): PendingMessage => (this.#inFlight.has(each.id) ? { ...each, state: 'waiting' } : each));
    if (!this.#paused) return stored;
    return stored.map((each) =>
      isUsers(each) && each.state === 'waiting' ? { ...each, state: 'held' } : each,
    );
  }

  /** For clients, who hear of every change: the images come without their bytes. */
  listed(): PendingMessage[] {
    return this.pending().map((message) =>
      message.images ? { ...message, images: withoutBytes(message.images) } : message,
    );
  }

  /** Takes an id only once. A user's message releases the held ones, and goes after them. */
  accept(message: Message, state: 'waiting' | 'held' = 'waiting'): void {
    checkText(message.text);
    checkImages(message.images ?? []);
    this.#change(() => {
      const earlier = this.pending();
      const followsQueue = isUsers(message) && state === 'waiting' && earlier.some(isHeldInQueue);
      const when = followsQueue ? 'after-run' : message.when;
      const added = this.#record.inbox.add({ ...message, when, state });
      if (!added) this.#announceIfSettled(message.id);
      if (added && isUsers(message) && state === 'waiting') this.#release(earlier);
    });
  }

  edit(id: string, text: string): void {
    checkText(text);
    const message = this.#unsent().find((each) => each.id === id);
    if (!message) throw new UserError('That message is no longer waiting. Send the change as a new one.');
    const images = message.images && imagesAfterEdit(message.images, message.text, text);
    this.#change(() => this.#record.inbox.update({ ...message, text, ...(images && { images }) }));
  }

  /** Swaps a user's message with the one before or after it. */
  move(id: string, by: -1 | 1): void {
    const pending = this.pending();
    const movable = pending.filter(isUsers);
    const index = movable.findIndex((message) => message.id === id);
    const [moved, displaced] = [movable[index], movable[index + by]];
    if (!moved || !displaced) return;
    const swapped = pending.map((each) => (each === moved ? displaced : each === displaced ? moved : each));
    this.#change(() => this.#record.inbox.reorder(swapped.map((message) => message.id)));
  }

  drop(id: string): void {
    // It cannot be called back, so it belongs in the transcript.
    if (this.#inFlight.has(id)) return;
    this.#change(() => this.#settle(id, 'dropped'));
  }

  /** Stores an item together with the settling of the messages that it makes redundant. */
  consume(ids: readonly string[], item: NewItem): void {
    if (ids.length === 0) return this.#transcript.append(item);
    this.#change(() => {
      this.#transcript.append(item);
      for (const id of ids) this.#settle(id, 'delivered');
    });
  }

  /** Holds the waiting messages that `which` picks. Those due later keep their time. */
  hold(which: (message: Message) => boolean): void {
    const held = this.#unsent().filter(
      (message) => message.state === 'waiting' && message.dueAt === undefined && which(message),
    );
    this.#update(held, { state: 'held' });
  }

  /** Holds the user's messages, and keeps all others from starting a run. */
  pause(): void {
    if (this.#paused) return;
    this.#paused = true;
    this.#onChange();
  }

  /** Lets the user's held messages go, the queued ones each in a turn of its own, and ends a pause. */
  release(): void {
    this.#change(() => this.#release(this.pending()));
  }

  /** The messages that call for a step: at once, or when the run would otherwise end. */
  calling(when: Message['when']): PendingMessage[] {
    if (this.#paused) return [];
    return this.#unsent().filter((each) => each.state === 'waiting' && each.when === when && isDue(each));
  }

  /** When the next message falls due, if one is yet to. */
  nextDueAt(): number | undefined {
    const times = this.pending().flatMap((message) => (isDue(message) ? [] : (message.dueAt ?? [])));
    return times.length > 0 ? Math.min(...times) : undefined;
  }

  /** Gives the first after-run message its turn. */
  dequeue(): void {
    this.#update(this.calling('after-run').slice(0, 1), { when: 'next-step' });
  }

  /** Gives one after-run message its turn, although the run is not over. */
  steer(id: string): void {
    this.#update(
      this.calling('after-run').filter((each) => each.id === id),
      { when: 'next-step' },
    );
  }

  /** What the next model call takes: the messages that call for it, and the held notices. */
  deliverable(): PendingMessage[] {
    return this.#unsent().filter((message) =>
      message.state === 'waiting' ? message.when === 'next-step' && isDue(message) : !isUsers(message),
    );
  }

  /** Moves messages into the transcript, where they keep their ids. */
  deliver(messages: readonly Message[]): void {
    if (messages.length === 0) return;
    this.#change(() => {
      for (const message of messages) {
        if (!this.#settle(message.id, 'delivered')) continue;
        this.#transcript.append(itemOf(message), message.id);
      }
    });
  }

  /** Call before messages leave for another vendor's agent: after a crash, nobody knows whether they arrived. */
  dispatch(messages: readonly Message[]): void {
    this.#change(() => {
      this.#record.afterCommit(() => messages.forEach(({ id }) => this.#inFlight.add(id)));
      for (const message of messages) this.#record.inbox.update({ ...message, state: 'unconfirmed' });
    });
  }

  /** Those that were not delivered stay unconfirmed, or wait again if they surely did not arrive. */
  endDispatch(messages: readonly Message[], state: 'waiting' | 'unconfirmed'): void {
    for (const { id } of messages) this.#inFlight.delete(id);
    this.#update(
      this.pending().filter(({ id }) => messages.some((each) => each.id === id)),
      { state },
    );
  }

  /** False if it was not pending. */
  #settle(id: string, outcome: Settled): boolean {
    const settled = this.#record.inbox.settle(id, outcome);
    if (settled) this.#announce(id, outcome);
    return settled;
  }

  /** Whoever sends a message again may have missed the first announcement. */
  #announceIfSettled(id: string): void {
    const outcome = this.#record.inbox.outcomeOf(id);
    if (outcome) this.#announce(id, outcome);
  }

  #announce(id: string, outcome: Settled): void {
    this.#record.afterCommit(() =>
      this.#emit({ type: 'delivered', id, ...(outcome === 'dropped' && { dropped: true }) }),
    );
  }

  #unsent(): PendingMessage[] {
    const pending = this.pending();
    return this.#inFlight.size === 0 ? pending : pending.filter(({ id }) => !this.#inFlight.has(id));
  }

  #release(pending: readonly PendingMessage[]): void {
    this.#record.afterCommit(() => (this.#paused = false));
    for (const message of pending) {
      if (!isUsers(message) || message.state === 'waiting') continue;
      this.#record.inbox.update({ ...message, state: 'waiting' });
    }
  }

  #update(messages: readonly PendingMessage[], change: Partial<PendingMessage>): void {
    if (messages.length === 0) return;
    this.#change(() => {
      for (const message of messages) this.#record.inbox.update({ ...message, ...change });
    });
  }

  #change(write: () => void): void {
    this.#record.atomically(() => {
      write();
      this.#record.afterCommit(this.#onChange);
    });
  }
}

function checkText(text: string): void {
  if (text.trim() === '') throw new UserError('The message is empty. Type something to send.');
  if (text.length <= MAX_MESSAGE_LENGTH) return;
  throw new UserError(
    `The message is longer than ${MAX_MESSAGE_LENGTH.toLocaleString('en')} characters. ` +
      'Save it to a file and name the file instead.',
  );
}

function itemOf({ kind, text, images, title, from }: Message): NewItem {
  if (kind === 'user') return { type: 'user', text, ...(images?.length && { images }) };
  return { type: 'notice', kind, text, from, title: title ?? oneLine(text) };
}
