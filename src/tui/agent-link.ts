import type { Command } from '../protocol/command.ts';
import type { Departure, LeaveKind, SessionLink } from '../protocol/live.ts';
import type { SessionTarget } from '../protocol/target.ts';

/** Stands in for a link whose code is still loading, and keeps what it is told until that is there. */
export class AgentLink {
  #link: SessionLink | undefined;
  #opening: Promise<void> | undefined;
  readonly #early: ((link: SessionLink) => void)[] = [];

  open(openLink: () => Promise<SessionLink>): Promise<void> {
    this.#opening = openLink().then((link) => {
      this.#link = link;
      for (const act of this.#early.splice(0)) act(link);
    });
    return this.#opening;
  }

  send(command: Command): void {
    this.#withLink((link) => link.send(command));
  }

  goTo(target: SessionTarget): void {
    this.#withLink((link) => link.goTo(target));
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
