import { type Fields, fieldsOf, listOf, stringOf } from '../../../system/fields.ts';
import { textOf } from './message.ts';

const REPLY_TO_SNAPSHOT = 'Got it. Thanks for the additional context!';
/** Enough of a message's start to recognise a copy of it. */
const LIKENESS_LENGTH = 200;

/** One message of the conversation, without its contents. */
export interface MessageEntry {
  /** Which of the log's messages is its latest version, counting as `messagesIn` yields them. */
  version: number;
  /** Its own id, and those of the copies that compression made. */
  ids: unknown[];
  likeness: string;
  summary?: boolean;
  editedText?: string;
}

export function messagesIn(record: Fields): Fields[] {
  return typeof record.id === 'string' ? [record] : listOf(record.messages ?? fieldsOf(record.$set).messages);
}

/**
 * A chat is a log of edits to a list of messages. This plays it to find which versions stand in the end. Unlike Gemini
 * it keeps what compression and interrupts remove, and drops the copies that compression makes.
 */
export class ChatEdits {
  slots: MessageEntry[] = [];
  readonly #byId = new Map<unknown, MessageEntry>();
  #versions = 0;
  /** Where the history that is being written again starts. */
  #snapshot: number | undefined;

  apply(record: Fields): void {
    const messages = messagesIn(record);
    const replaces = Array.isArray(fieldsOf(record.$set).messages);
    if (replaces && !messages.some((message) => likenessOf(message) === `gemini:${REPLY_TO_SNAPSHOT}`))
      this.#cut(0);
    for (const message of messages) this.#put(message);

    const patch = fieldsOf(record.$patch);
    for (const update of [patch, ...listOf(patch.updates)]) {
      const slot = this.#byId.get(update.id);
      if (slot && update.content !== undefined) slot.editedText = textOf(update.content);
    }
    if (record.$patch || replaces) this.#dropCopies();
    // Gemini writes a snapshot and its copies in one go.
    if (typeof record.id !== 'string') this.#snapshot = undefined;

    const rewound = this.#byId.get(stringOf(record.$rewindTo));
    if (rewound) this.#cut(this.slots.indexOf(rewound));
  }

  #put(message: Fields): void {
    const version = this.#versions++;
    const likeness = likenessOf(message);
    const known = this.#byId.get(message.id);
    if (known) {
      if (known.ids[0] === message.id) Object.assign(known, { version, likeness, editedText: undefined });
      return;
    }

    const previous = this.slots.at(-1);
    if (likeness === `gemini:${REPLY_TO_SNAPSHOT}`) {
      if (previous?.likeness.startsWith('user:')) this.#markSnapshot(previous);
      return;
    }
    const slot = { version, ids: [message.id], likeness };
    this.slots.push(slot);
    if (message.id !== undefined) this.#byId.set(message.id, slot);
    if (likeness.startsWith('user:<state_snapshot>')) this.#markSnapshot(slot);
  }

  #markSnapshot(last: MessageEntry): void {
    last.summary = true;
    this.#snapshot = this.slots.length - 1;
  }

  /** A later rewind names the copy, so the original takes on its id. */
  #dropCopies(): void {
    if (this.#snapshot === undefined) return;
    const kept: MessageEntry[] = [];
    let before = this.#snapshot;
    for (const copy of this.slots.splice(this.#snapshot + 1).toReversed()) {
      const index = this.slots.findLastIndex((slot, at) => at < before && slot.likeness === copy.likeness);
      const original = this.slots[index];
      if (original) {
        this.#byId.set(copy.ids[0], original);
        original.ids.push(...copy.ids);
        before = index;
      } else kept.push(copy);
    }
    this.slots.push(...kept.toReversed());
  }

  #cut(from: number): void {
    for (const slot of this.slots.splice(from)) for (const id of slot.ids) this.#byId.delete(id);
    this.#snapshot = undefined;
  }
}

function likenessOf(message: Fields): string {
  // Through a buffer, because a slice would keep the whole text in memory.
  const start = Buffer.from(textOf(message.content).trim().slice(0, LIKENESS_LENGTH)).toString();
  return `${message.type}:${start}`;
}
