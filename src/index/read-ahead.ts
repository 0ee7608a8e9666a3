import { MessageChannel, type MessagePort, receiveMessageOnPort, Worker } from 'node:worker_threads';
import { log } from '../system/log.ts';
import { entryPath } from '../system/program.ts';
import type { FileUse } from './files/file-store.ts';
import type { PreparedPassage } from './search/passage-store.ts';
import type { TitleSources } from './session-title.ts';
import type { ReaderContext, RequestUsage, SessionFacts, Source } from './sources/reader.ts';

/** Indexes into the array that both threads share: the job being written, and the characters queued for the writer. */
export const WRITING = 0;
export const WAITING = 1;

export interface Summary extends TitleSources {
  updatedAt: number;
}

/** A session that has been read whole, and needs only to be written. */
export interface PreparedSession extends Summary {
  facts: SessionFacts;
  passages: PreparedPassage[];
  requests: RequestUsage[];
  files: FileUse[];
  awaitsEdit: boolean;
}

export interface ReadAheadSetup extends Omit<ReaderContext, 'warn' | 'onBytes'> {
  jobs: { agent: string; name: string; stamp: string }[];
  port: MessagePort;
  shared: Int32Array;
}

export interface ReadAheadMessage {
  job: number;
  length: number;
  session: PreparedSession;
}

/**
 * Has a second thread read the sessions that this one is about to write. It is never waited for: what is not ready in
 * time, for whatever reason, the writer reads itself.
 */
export class ReadAhead {
  readonly #port: MessagePort;
  readonly #shared = new Int32Array(new SharedArrayBuffer(8));
  readonly #count: number;
  #next: ReadAheadMessage | undefined;

  constructor(
    jobs: { agent: string; source: Source }[],
    { paths, env, workspaces, ownTurnsOnly }: ReaderContext,
  ) {
    const { port1, port2 } = new MessageChannel();
    this.#port = port1;
    this.#count = jobs.length;
    const workerData: ReadAheadSetup = {
      jobs: jobs.map(({ agent, source: { name, stamp } }) => ({ agent, name, stamp })),
      paths,
      env: { ...env },
      workspaces,
      ownTurnsOnly,
      port: port2,
      shared: this.#shared,
    };
    new Worker(entryPath('read-ahead-worker'), {
      workerData,
      transferList: [port2],
      resourceLimits: { maxYoungGenerationSizeMb: 4, maxOldGenerationSizeMb: 64 },
    }).on('error', (error) => log('error', { error }));
  }

  /** Jobs are asked for in order. */
  take(job: number): PreparedSession | undefined {
    Atomics.store(this.#shared, WRITING, job);
    for (;;) {
      const next = (this.#next ??= receiveMessageOnPort(this.#port)?.message as ReadAheadMessage | undefined);
      if (!next || next.job > job) return undefined;
      this.#next = undefined;
      Atomics.sub(this.#shared, WAITING, next.length);
      Atomics.notify(this.#shared, WAITING);
      if (next.job === job) return next.session;
    }
  }

  close(): void {
    Atomics.store(this.#shared, WRITING, this.#count);
    Atomics.store(this.#shared, WAITING, 0);
    Atomics.notify(this.#shared, WAITING);
    this.#port.close();
  }
}
