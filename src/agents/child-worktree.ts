import { isDeepStrictEqual } from 'node:util';
import type { Worktree } from '../config/worktree-records.ts';
import type { SessionHost } from '../protocol/feature.ts';
import type { WorktreeStatus } from '../protocol/work.ts';
import { describeStatus } from '../workspace/worktrees/changes.ts';
import type { ChildRecord } from './record.ts';
import type { Worktrees } from './worktrees.ts';

/** The worktree that a child has to itself: sets it up, and keeps its status in the child's row of work. */
export class ChildWorktree {
  readonly #host: SessionHost;
  readonly #worktrees: Pick<Worktrees, 'at' | 'prepare' | 'statusOf'>;
  readonly #child: Pick<ChildRecord, 'handle' | 'workspace'>;
  readonly #onChange: () => void;
  #status: WorktreeStatus | undefined;
  #preparing: Promise<unknown> = Promise.resolve();
  #measuring: Promise<unknown> = Promise.resolve();

  constructor(
    host: SessionHost,
    worktrees: Pick<Worktrees, 'at' | 'prepare' | 'statusOf'>,
    child: Pick<ChildRecord, 'handle' | 'workspace'>,
    onChange: () => void,
  ) {
    this.#host = host;
    this.#worktrees = worktrees;
    this.#child = child;
    this.#onChange = onChange;
  }

  /** Nothing once it has been removed and forgotten. */
  get record(): Worktree | undefined {
    return this.#worktrees.at(this.#child.workspace);
  }

  /** As it was last measured. */
  get status(): WorktreeStatus | undefined {
    return this.#status;
  }

  /** Where the child's work is and what git finds there, to stand beside whatever the child claims. */
  get note(): string | undefined {
    const { record, status } = this;
    if (!record) return undefined;
    const found = status ? `Git finds ${describeStatus(status)}.` : 'Git could not read it.';
    return `[Branch ${status?.branch ?? record.branch}, in the worktree ${record.root}. ${found}]`;
  }

  async prepare(): Promise<void> {
    const { record } = this;
    if (!record) return;
    this.#host.work.update(this.#child.handle, { activity: 'setting up its worktree' });
    // The child may have been stopped and woken while an earlier setup ran.
    const prepared = this.#preparing.then(() => this.#worktrees.prepare(record));
    this.#preparing = prepared.catch(() => {});
    await prepared;
    await this.measure();
  }

  /** One at a time, since the child and its parent both ask, and an older status must not replace a newer one. */
  measure(): Promise<void> {
    const measured = this.#measuring.then(() => this.#measure());
    this.#measuring = measured.catch(() => {});
    return measured;
  }

  async #measure(): Promise<void> {
    const { record } = this;
    if (!record) return;
    const { handle } = this.#child;
    this.#status = await this.#worktrees.statusOf(record);
    const shown = this.#host.work.list().find(({ id }) => id === handle)?.worktree;
    if (isDeepStrictEqual(this.#status, shown)) return;
    this.#host.work.update(handle, { worktree: this.#status });
    this.#onChange();
  }
}
