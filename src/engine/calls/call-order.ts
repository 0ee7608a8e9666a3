/** Orders calls that arrive one by one as a step's batches would: only parallel ones overlap. */
export class CallOrder {
  /** The end of every call so far. */
  #all: Promise<unknown> = Promise.resolve();
  /** The end of the last call that must run alone, and of all before it. */
  #alone: Promise<unknown> = Promise.resolve();

  /** A cancelled call waits no longer, so `call` must heed the signal. */
  run<Result>(parallel: boolean, signal: AbortSignal, call: () => Promise<Result>): Promise<Result> {
    const cancelled = new Promise((resolve) => {
      if (signal.aborted) resolve(undefined);
      signal.addEventListener('abort', resolve);
    });
    const running = Promise.race([parallel ? this.#alone : this.#all, cancelled]).then(call);
    this.#all = Promise.allSettled([this.#all, running]).then(() => {});
    if (!parallel) this.#alone = this.#all;
    return running;
  }

  async settled(): Promise<void> {
    await this.#all;
  }
}
