import { parentPort, Worker } from 'node:worker_threads';
import { messageOf, UserError } from './errors.ts';
import { entryPath } from './program.ts';

type Callable<Methods> = Record<keyof Methods, (...args: never[]) => unknown>;
type WorkerRequest = { method: PropertyKey; args: unknown[] } | 'close';

/** Requests are answered in order, so replies need no ids. */
type WorkerReply<Progress> = { progress: Progress } | { value: unknown } | { failure: string };

interface Options<Progress> {
  entry: Parameters<typeof entryPath>[0];
  /** Begins the error that a crash gives. */
  name: string;
  workerData: unknown;
  onProgress?(progress: Progress): void;
  /** Ends the thread this long after its last answer, unless it holds something that would be lost. */
  idle?: { ms: number; isNeeded(): boolean };
}

interface Thread {
  worker: Worker;
  waiting: { resolve(value: unknown): void; reject(error: Error): void }[];
}

/** Typed calls to a thread. It starts whenever it is asked and not running, and holds the process open only while busy. */
export class WorkerCalls<Methods extends Callable<Methods>, Progress = never> {
  readonly #options: Options<Progress>;
  #thread: Thread | undefined;
  #exited: Promise<unknown> = Promise.resolve();
  #idleTimer: NodeJS.Timeout | undefined;

  constructor(options: Options<Progress>) {
    this.#options = options;
  }

  call<Name extends keyof Methods>(
    method: Name,
    ...args: Parameters<Methods[Name]>
  ): Promise<Awaited<ReturnType<Methods[Name]>>> {
    return new Promise((resolve, reject) => {
      this.#thread ??= this.#start();
      this.#send({ method, args });
      this.#thread.waiting.push({ resolve, reject });
    });
  }

  /** Ends the thread once it has answered. It is asked, not terminated, so that it is never cut off inside SQLite. */
  async release(): Promise<void> {
    this.#send('close');
    this.#thread = undefined;
    await this.#exited;
  }

  #send(request: WorkerRequest): void {
    this.#thread?.worker.postMessage(request);
    this.#thread?.worker.ref();
    clearTimeout(this.#idleTimer);
  }

  #start(): Thread {
    const { entry, name, workerData } = this.#options;
    const worker = new Worker(entryPath(entry), { workerData });
    const thread: Thread = { worker, waiting: [] };
    let cause = 'its thread ended';
    worker.on('message', (reply: WorkerReply<Progress>) => this.#receive(thread, reply));
    worker.on('error', (error) => (cause = messageOf(error)));
    worker.once('exit', () => {
      if (this.#thread === thread) this.#thread = undefined;
      for (const call of thread.waiting) call.reject(new UserError(`${name} stopped: ${cause}`));
    });
    const exited = new Promise((resolve) => worker.once('exit', resolve));
    this.#exited = this.#exited.then(() => exited);
    return thread;
  }

  #receive(thread: Thread, reply: WorkerReply<Progress>): void {
    const { onProgress, idle } = this.#options;
    if ('progress' in reply) return onProgress?.(reply.progress);
    const call = thread.waiting.shift();
    if ('value' in reply) call?.resolve(reply.value);
    else call?.reject(new UserError(reply.failure));
    if (thread.waiting.length > 0 || thread !== this.#thread) return;
    thread.worker.unref();
    if (idle) this.#idleTimer = setTimeout(() => idle.isNeeded() || void this.release(), idle.ms).unref();
  }
}

interface Service<Methods> {
  /** Asked before each call, which fails if this throws. */
  methods(): Methods;
  explain?(error: unknown): unknown;
  close(): void;
}

/** The thread's side of `WorkerCalls`. */
export function answerCalls<Methods extends Callable<Methods>>(service: Service<Methods>): void {
  let answered = Promise.resolve();
  parentPort?.on('message', (request: WorkerRequest) => {
    answered = answered.then(() => answer(request));
  });

  async function answer(request: WorkerRequest): Promise<void> {
    if (request === 'close') {
      service.close();
      return parentPort?.close();
    }
    try {
      const methods = service.methods();
      send({ value: await Reflect.apply(methods[request.method as keyof Methods], methods, request.args) });
    } catch (error) {
      send({ failure: messageOf(service.explain?.(error) ?? error) });
    }
  }
}

export function reportProgress(progress: unknown): void {
  send({ progress });
}

function send(reply: WorkerReply<unknown>): void {
  parentPort?.postMessage(reply);
}
