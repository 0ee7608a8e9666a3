import type { Command } from '../protocol/command.ts';
import type { Departure, LeaveKind, SessionLink } from '../protocol/live.ts';
import type { SessionTarget } from '../protocol/target.ts';

type Connect = (target: SessionTarget) => Promise<SessionLink>;

/** A link that is made when it is first needed, and keeps what it is told while its code loads. */
export class AgentLink {
  readonly #target: SessionTarget;
  readonly #connect: Connect;
  readonly #early: ((link: SessionLink) => void)[] = [];
  #link: SessionLink | undefined;
  #opening: Promise<void> | undefined;

  constructor(target: SessionTarget, connect: Connect) {
    this.#target = target;
    this.#connect = connect;
  }

  start(target = this.#target): void {
    this.#opening ??= this.#connect(target).then((link) => {
      this.#link = link;
      for (const act of this.#early.splice(0)) act(link);
    });
  }

  send(command: Command): void {
    this.start();
    this.#withLink((link) => link.send(command));
  }

  goTo(target: SessionTarget): void {
    if (this.#opening) this.#withLink((link) => link.goTo(target));
    else this.start(target);
  }

  /** Lets the opening finish first, so that a message typed just before quitting still reaches the session. */
  async leave(how: LeaveKind): Promise<Departure | undefined> {
    await this.#opening;
    return this.#link?.leave(how);
  }

  #withLink(act: (link: SessionLink) => void): void {
    if (this.#link) act(this.#link);
    else this.#early.push(act);
  }
}
