import type { Agent } from '../protocol/agent.ts';
import type { Command } from '../protocol/command.ts';
import type { SessionHost } from '../protocol/feature.ts';
import type { SessionRecord } from '../store/session-record.ts';
import type { Session } from './session.ts';

type CreateSession = (record: SessionRecord, manager: SessionManager) => Promise<Session>;

/** Acts on a session that has just opened, ahead of any command. */
type Arrival = (host: SessionHost) => void;

/** The `Agent` that clients hold. The session behind it can be switched for another. */
export class SessionManager implements Agent {
  readonly #create: CreateSession;
  #session: Session | undefined;
  #record: SessionRecord | undefined;
  /** Commands that come during an exchange are meant for the new session. */
  #exchange: { done: Promise<void>; commands: Command[] } | undefined;

  constructor(create: CreateSession) {
    this.#create = create;
  }

  /** Takes charge of the record. If its session cannot be made, the present one stays. */
  async switchTo(
    record: SessionRecord | Promise<SessionRecord>,
    greeting?: string,
    arrive?: Arrival,
  ): Promise<void> {
    while (this.#exchange) await this.#exchange.done;
    const commands: Command[] = [];
    const exchanged = this.#exchangeFor(record, greeting, arrive).finally(() => {
      this.#exchange = undefined;
      for (const command of commands) this.send(command);
    });
    this.#exchange = { commands, done: exchanged.catch(() => {}) };
    return exchanged;
  }

  /** Opens the present session again in another workspace, with that folder's settings. */
  async moveTo(workspace: string): Promise<void> {
    if (this.#record) await this.switchTo(this.#record.movedTo(workspace), `Now working in ${workspace}`);
  }

  send(command: Command): void {
    if (this.#exchange) this.#exchange.commands.push(command);
    else this.#session?.send(command);
  }

  async close(): Promise<void> {
    while (this.#exchange) await this.#exchange.done;
    await this.#session?.close();
  }

  async #exchangeFor(
    opening: SessionRecord | Promise<SessionRecord>,
    greeting?: string,
    arrive?: Arrival,
  ): Promise<void> {
    const record = await opening;
    const next = await this.#create(record, this).catch((error: unknown) => {
      record.close();
      throw error;
    });
    await this.#session?.close();
    this.#session = next;
    this.#record = record;
    next.open(greeting);
    arrive?.(next.host);
  }
}
