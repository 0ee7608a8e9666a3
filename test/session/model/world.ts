import type { Message } from '../../../src/protocol/inbox.ts';
import type { Work } from '../../../src/protocol/work.ts';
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
  /** What is really running, whatever the session believes. */
  work: Pick<Work, 'id' | 'kind'>[] = [];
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

  crash() {
    this.work = [];
    this.rig.restart();
  }
}
