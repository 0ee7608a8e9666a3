import { randomUUID } from 'node:crypto';
import type { AgentEvent } from '../../src/protocol/event.ts';
import { parseJson } from '../../src/system/fields.ts';
import type { NewMessage } from '../../src/protocol/inbox.ts';
import type { TempHome } from '../../test/support/temp-home.ts';
import { RpcProcess } from '../rpc-process.ts';

const PATIENCE_MS = 120_000;

/** What a client remembers from one baton to the next. */
export interface ChildStore {
  sessionId?: string;
  unacknowledged: Map<string, NewMessage>;
  /** The texts that baton has promised to keep. They are never sent again. */
  accepted: string[];
}

/** One `baton rpc`, from its start to its end. */
export class Client extends RpcProcess {
  open = false;
  idle = true;
  waiting = 0;
  readonly #store: ChildStore;

  constructor(temp: TempHome, store: ChildStore) {
    super(temp, store.sessionId ? ['--resume', store.sessionId] : [], PATIENCE_MS);
    this.#store = store;
    this.process.stdin.on('error', () => {});
    for (const message of store.unacknowledged.values()) this.send({ type: 'send', message });
  }

  say(when: NewMessage['when']): void {
    const message = { id: randomUUID(), text: `message ${randomUUID()}`, when };
    this.#store.unacknowledged.set(message.id, message);
    this.send({ type: 'send', message });
  }

  protected get state(): unknown {
    return { open: this.open, idle: this.idle, waiting: this.waiting };
  }

  protected hear(line: string): void {
    // The kill can cut the last line short.
    const event = parseJson(line) as AgentEvent | undefined;
    if (event) this.#apply(event);
  }

  #apply(event: AgentEvent): void {
    const store = this.#store;
    if (event.type === 'session') {
      store.sessionId = event.info.id;
      this.open = true;
    }
    if (event.type === 'status') this.idle = event.status.state === 'idle';
    if (event.type === 'inbox') this.waiting = event.messages.filter(({ kind }) => kind === 'user').length;
    if (event.type === 'rejected') throw new Error(`baton refused a message: ${event.reason}`);
    if (event.type === 'accepted') {
      const message = store.unacknowledged.get(event.id);
      if (message) store.accepted.push(message.text);
      store.unacknowledged.delete(event.id);
    }
  }
}

/** Opens the session, and lets it answer every message that it holds. */
export async function settle(temp: TempHome, store: ChildStore): Promise<void> {
  const client = new Client(temp, store);
  client.say('next-step');
  const isSettled = (): boolean => store.unacknowledged.size === 0 && client.waiting === 0 && client.idle;
  await client.until('the inbox emptied', isSettled).finally(() => client.process.stdin.end());
  await client.ended;
}
