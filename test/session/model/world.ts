import type { Message } from '../../../src/protocol/inbox.ts';
import { isActive } from '../../../src/protocol/work.ts';
import { Rig } from '../rig.ts';

/** What the session has promised about one message. */
export interface Promised extends Pick<Message, 'id' | 'kind' | 'text' | 'when'> {
  dropped?: boolean;
}

/** The real session, beside a plain list of what it has accepted. */
export class World {
  readonly rig: Rig;
  /** In the order of acceptance. */
  readonly promised: Promised[] = [];
  #count = 0;

  constructor(folder: string) {
    this.rig = new Rig(folder);
  }

  fresh(prefix: string) {
    return `${prefix}-${++this.#count}`;
  }

  history() {
    return this.rig.record.items.from();
  }

  undelivered() {
    const delivered = new Set(this.history().map(({ id }) => id));
    return this.promised.filter(({ id, kind, dropped }) => kind === 'user' && !dropped && !delivered.has(id));
  }

  activeWork() {
    return this.rig.session.host.work.list().filter(isActive);
  }
}
