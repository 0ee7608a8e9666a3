import { randomUUID } from 'node:crypto';
import { z } from 'zod';
import { messageOf } from '../../system/errors.ts';
import type { AgentEvent } from '../../protocol/event.ts';
import type { SessionHost, Slot } from '../../protocol/feature.ts';
import { oneLine } from '../../system/text.ts';
import type { Access } from '../../protocol/tool.ts';
import { isActive } from '../../system/work-status.ts';
import type { Work } from '../../protocol/work.ts';
import type { TurnName } from './journal.ts';
import type { TrackerThread } from './tracker-thread.ts';

/** Where a snapshot takes longer, one pair serves the whole turn instead of each command. */
const QUICK_MS = 200;
const EXPLAIN_AFTER_MS = 3000;
const STILL_COPYING = 'Copying this folder for /undo. Later snapshots copy only what changed.';

/** A service never ends, so what it writes is not put down to any turn. */
export const mayBeWriting = (work: Work): boolean =>
  isActive(work) && work.kind !== 'service' && !work.readOnly;

/** The folders in which the session has recorded turns. Each has a store of its own. */
export const recordedFolders = (host: Pick<SessionHost, 'slot'>): Slot<string[]> =>
  host.slot('undo-folders', z.array(z.string()));

export const hasRecordsSlot = (host: Pick<SessionHost, 'slot'>): Slot<boolean> =>
  host.slot('undo', z.boolean());

/** Decides when files are watched: as briefly as it can, so that the user's own changes stay theirs. */
export class Recorder {
  readonly #host: SessionHost;
  readonly #tracker: TrackerThread;
  #turn: TurnName = { id: randomUUID(), label: 'background work' };
  #watching: 'files' | 'workspace' | undefined;
  /** The running calls, each with the files that it is to write. */
  readonly #calls = new Map<string, string[]>();
  /** Stored, so that a session that never wrote needs no thread to say so. */
  readonly #hasRecords: Slot<boolean>;
  /** The latest closing snapshot, which whoever began it may not have waited for. */
  #recorded: Promise<void> = Promise.resolve();
  #isClosed = false;
  #isSlow = false;
  #watchesTurn = false;
  /** Set once a snapshot has failed, so that a huge folder is not walked for every command. */
  #shellGap: string | undefined;

  constructor(host: SessionHost, tracker: TrackerThread) {
    this.#host = host;
    this.#tracker = tracker;
    this.#hasRecords = hasRecordsSlot(host);
  }

  /** Even `/diff` brings the records over to this folder's store, so the folder is noted first. */
  open(): void {
    if (this.hasRecords) this.#noteRecords();
  }

  get hasRecords(): boolean {
    return this.#hasRecords.get() === true;
  }

  get isWatching(): boolean {
    return this.#watching !== undefined;
  }

  /** What is not being recorded, and why. */
  get gap(): string | undefined {
    return this.#shellGap;
  }

  /** Call before anything that may write, and `end` after it. Never rejects. */
  async begin(callId: string, { effect, paths = [] }: Access, signal?: AbortSignal): Promise<void> {
    this.#calls.set(callId, effect === 'write' ? paths : []);
    if (effect === 'execute') await this.watchWorkspace(signal);
    if (effect !== 'write') return;
    this.#watching ??= 'files';
    this.#noteRecords();
    await this.#tracker.call('watchFiles', this.#turn, paths).catch(this.#warn);
  }

  /** Only a call that succeeded vouches for what its files hold now. */
  async end(callId: string, succeeded = false): Promise<void> {
    const paths = this.#calls.get(callId);
    if (!paths) return;
    this.#calls.delete(callId);
    if (succeeded && paths.length > 0) await this.#tracker.call('noteWritten', paths).catch(this.#warn);
    if (this.#calls.size > 0 || this.#hasWork()) return;
    if (this.#watching === 'files' || !this.#isSlow) await this.flush();
  }

  /** Awaited before a run ends, so that what the user changes next is not put down to it. */
  async endTurn(): Promise<void> {
    if (!this.#hasWork()) await this.flush();
  }

  observe(event: AgentEvent): void {
    if (event.type === 'run-end') {
      this.#calls.clear();
      void this.flush();
    } else if (event.type === 'work') this.#followWork();
    // A call that was refused or interrupted after `begin` has had no `end`.
    else if (event.type === 'item' && event.item.type === 'tool') void this.end(event.item.callId);
    else if (event.type === 'item' && event.item.type === 'user' && !this.#watchesTurn) {
      void this.flush();
      this.#turn = { id: event.item.id, label: oneLine(event.item.text, 40) };
      this.#followWork();
    }
  }

  /** Another vendor's agent does not wait for a snapshot before it writes, so its whole turn is watched. */
  async during(turn: TurnName | undefined, signal: AbortSignal, task: () => Promise<void>): Promise<void> {
    if (turn) {
      await this.flush();
      this.#turn = turn;
    }
    this.#watchesTurn = true;
    try {
      await this.watchWorkspace(signal);
      await task();
    } finally {
      this.#watchesTurn = false;
    }
  }

  async flush(): Promise<void> {
    if (!this.#watching) return this.#recorded;
    this.#watching = undefined;
    this.#recorded = this.#tracker.call('record').catch(this.#warn);
    await this.#recorded;
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    this.#tracker.abandonBaseline();
    await this.flush();
  }

  /** A sub-agent's calls are not run here, so the workspace is watched for as long as it works. */
  #followWork(): void {
    if (this.#hasWork()) {
      if (this.#watching !== 'workspace') void this.watchWorkspace();
    } else if (this.#calls.size === 0) void this.flush();
  }

  /** Resolves once there is a whole snapshot to compare with, or none can be had. */
  async watchWorkspace(signal?: AbortSignal): Promise<void> {
    if (this.#shellGap || this.#isClosed) return;
    const isFresh = this.#watching !== 'workspace';
    this.#watching = 'workspace';
    this.#noteRecords();
    const started = performance.now();
    const explain = (): void => this.#host.tell(STILL_COPYING, { passing: true });
    const timer = isFresh ? setTimeout(explain, EXPLAIN_AFTER_MS) : undefined;
    try {
      await this.#tracker.watchWorkspace(this.#turn, signal);
      if (isFresh) this.#isSlow = performance.now() - started > QUICK_MS;
    } catch (error) {
      if (signal?.aborted || this.#shellGap || this.#isClosed) return;
      this.#shellGap = `/undo and /diff cover only write and edit here, not commands or sub-agents: ${messageOf(error)}.`;
      this.#host.tell(
        `${this.#shellGap} Start baton in a project's folder, or list bulky folders in .gitignore.`,
        { level: 'warning' },
      );
    } finally {
      clearTimeout(timer);
    }
  }

  /** Before anything is written, so that a killed turn is looked for. */
  #noteRecords(): void {
    try {
      if (!this.hasRecords) this.#hasRecords.set(true);
      const [slot, { workspace }] = [recordedFolders(this.#host), this.#host.info];
      const folders = slot.get() ?? [];
      if (!folders.includes(workspace)) slot.set([...folders, workspace]);
    } catch (error) {
      this.#warn(error);
    }
  }

  #hasWork(): boolean {
    return this.#watchesTurn || this.#host.work.list().some(mayBeWriting);
  }

  readonly #warn = (error: unknown): void =>
    this.#host.tell(`/undo may miss some of this turn's changes: ${messageOf(error)}`, { level: 'warning' });
}
