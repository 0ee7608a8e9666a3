import { randomUUID } from 'node:crypto';
import type { ChildSpec, OpenChild } from '../protocol/child.ts';
import type { Endpoint } from '../protocol/endpoint.ts';
import type { SessionHost } from '../protocol/feature.ts';
import { Child, type ChildRecord } from './child.ts';

export interface SupervisorOptions {
  host: SessionHost;
  openChild: OpenChild;
  /** 0 in the user's own session. */
  depth: number;
  endpoint(): Endpoint | undefined;
}

/** A session's sub-agents. */
export class Supervisor {
  readonly #options: SupervisorOptions;
  readonly #children: Child[] = [];

  constructor(options: SupervisorOptions) {
    this.#options = options;
  }

  spawn(task: string, workspace: string): Child {
    const { host, openChild } = this.#options;
    const earlier = host.work.list().filter((work) => work.kind === 'agent');
    const record = {
      handle: `baton#${earlier.length + 1}`,
      sessionId: randomUUID(),
      task,
      workspace,
      outbox: [],
    };
    const child = new Child(host, record, (emit) => openChild(this.#specOf(record), emit));
    this.#children.push(child);
    child.send(task);
    return child;
  }

  async close(): Promise<void> {
    await Promise.all(this.#children.map((child) => child.stop()));
  }

  #specOf({ sessionId, workspace }: ChildRecord): ChildSpec {
    const { host, depth, endpoint } = this.#options;
    const { id: parentId, approval } = host.info;
    return { sessionId, parentId, workspace, approval, depth: depth + 1, endpoint: endpoint() };
  }
}
