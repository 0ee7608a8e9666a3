/** Lets a limited number work at once, and the others in the order that they asked. */
export class Semaphore {
  readonly #limit: number;
  /** The first `limit` of them have been granted. */
  readonly #queue: (() => void)[] = [];

  constructor(limit: number) {
    this.#limit = limit;
  }

  get full(): boolean {
    return this.#queue.length >= this.#limit;
  }

  /** `leave` releases the grant, or stops waiting for it. */
  request(): { granted: Promise<void>; leave(): void } {
    const { promise: granted, resolve: grant } = Promise.withResolvers<void>();
    if (!this.full) grant();
    this.#queue.push(grant);
    return { granted, leave: () => this.#leave(grant) };
  }

  #leave(grant: () => void): void {
    const place = this.#queue.indexOf(grant);
    if (place === -1) return;
    this.#queue.splice(place, 1);
    this.#queue[this.#limit - 1]?.();
  }
}
