import { randomUUID } from 'node:crypto';
import { messageOf } from '../../protocol/errors.ts';
import type { AgentEvent } from '../../protocol/event.ts';
import type { SessionHost } from '../../protocol/feature.ts';
import { oneLine } from '../../protocol/text.ts';
import type { Access } from '../../protocol/tool.ts';
import { isActive, type Work } from '../../protocol/work.ts';
import type { TurnName } from './journal.ts';
import type { TrackerThread } from './tracker-thread.ts';

/** Where a snapshot takes longer, one pair serves the whole turn instead of each command. */
const QUICK_MS = 200;
const EXPLAIN_AFTER_MS = 3000;
const STILL_COPYING = 'Copying this folder for /undo. Later snapshots copy only what changed.';

/** A service never ends, so what it writes is not put down to any turn. */
export const mayBeWriting = (work: Work): boolean => isActive(work) && work.kind !== 'service';

/** Decides when files are watched: as briefly as it can, so that the user's own changes stay theirs. */
export class Recorder {
  readonly #host: SessionHost;
  readonly #tracker: TrackerThread;
  #turn: TurnName = { id: randomUUID(), label: 'background work' };
  #watching: 'files' | 'workspace' | undefined;
  #calls = 0;
  #isSlow = false;
  /** Set once a snapshot has failed, so that a huge folder is not walked for every command. */
  #shellGap: string | undefined;

  constructor(host: SessionHost, tracker: TrackerThread) {
    this.#host = host;
    this.#tracker = tracker;
  }

  /** What is not being recorded, and why. */
  get gap(): string | undefined {
    return this.#shellGap;
  }

  /** Call before anything that may write, and `end` after it. Never rejects. */
  async begin({ effect, paths = [] }: Access, signal?: AbortSignal): Promise<void> {
    this.#calls++;
    if (effect === 'execute') await this.#watchWorkspace(signal);
    if (effect !== 'write') return;
    this.#watching ??= 'files';
    await this.#tracker.call('watchFiles', paths).catch(this.#warn);
  }

  async end(): Promise<void> {
    if (--this.#calls > 0 || this.#hasWork()) return;
    if (this.#watching === 'files' || !this.#isSlow) await this.flush();
  }

  observe(event: AgentEvent): void {
    if (event.type === 'run-end') {
      // A call that was refused or interrupted after `begin` has no `end`.
      this.#calls = 0;
      void this.flush();
    } else if (event.type === 'work') this.#followWork();
    else if (event.type === 'item' && event.item.type === 'user') {
      void this.flush();
      this.#turn = { id: event.item.id, label: oneLine(event.item.text, 40) };
      this.#followWork();
    }
  }

  async flush(): Promise<void> {
    if (!this.#watching) return;
    this.#watching = undefined;
    await this.#tracker.call('record', this.#turn).catch(this.#warn);
  }

  /** A sub-agent's calls are not run here, so the workspace is watched for as long as it works. */
  #followWork(): void {
    if (this.#hasWork()) void this.#watchWorkspace();
    else if (this.#calls === 0) void this.flush();
  }

  async #watchWorkspace(signal?: AbortSignal): Promise<void> {
    if (this.#shellGap) return;
    const isFresh = this.#watching !== 'workspace';
    if (!isFresh && !signal) return;
    this.#watching = 'workspace';
    const started = performance.now();
    const explain = (): void => this.#host.tell(STILL_COPYING, { passing: true });
    const timer = isFresh ? setTimeout(explain, EXPLAIN_AFTER_MS) : undefined;
    try {
      await this.#tracker.watchWorkspace(signal);
      if (isFresh) this.#isSlow = performance.now() - started > QUICK_MS;
    } catch (error) {
      if (signal?.aborted || this.#shellGap) return;
      this.#shellGap = `/undo and /diff cover only write and edit here, not commands or sub-agents: ${messageOf(error)}.`;
      this.#host.tell(
        `${this.#shellGap} Start baton in a project's folder, or list bulky folders in .gitignore.`,
        { level: 'warning' },
      );
    } finally {
      clearTimeout(timer);
    }
  }

  #hasWork(): boolean {
    return this.#host.work.list().some(mayBeWriting);
  }

  readonly #warn = (error: unknown): void =>
    this.#host.tell(`/undo may miss some of this turn's changes: ${messageOf(error)}`, { level: 'warning' });
}
