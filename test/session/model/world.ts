import type { Message } from '../../../src/protocol/inbox.ts';
import type { Work } from '../../../src/protocol/work.ts';
import { Rig } from '../rig.ts';
import { Crew } from './team/crew.ts';
import { Vendors } from './vendors.ts';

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
  /** Present if the session may lead a team. */
  readonly crew: Crew | undefined;
  /** Present if other agents can take the session over. */
  readonly vendors: Vendors | undefined;
  #count = 0;

  constructor(folder: string, { leads = false, failsOver = false } = {}) {
    this.crew = leads ? new Crew(folder) : undefined;
    this.vendors = failsOver ? new Vendors() : undefined;
    this.rig = new Rig(folder, { setUp: this.crew?.setUpLead, wrapEngine: this.vendors?.wrapEngine });
  }

  /** Waits until nothing more can happen without the test. */
  async settle() {
    do await this.rig.settle();
    while (this.crew?.carry());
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
    this.crew?.kill();
    this.rig.restart();
  }

  end() {
    this.crew?.kill();
    this.rig.kill();
  }
}
