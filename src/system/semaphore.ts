/** Lets a limited number work at once, and the others in the order that they asked. */
export class Semaphore {
  readonly #limit: number;
  /** The first `limit` of them are seated. */
  readonly #line: (() => void)[] = [];

  constructor(limit: number) {
    this.#limit = limit;
  }

  get full(): boolean {
    return this.#line.length >= this.#limit;
  }

  /** `leave` gives up the seat, or the place in line. */
  request(): { granted: Promise<void>; leave(): void } {
    const { promise: granted, resolve: grant } = Promise.withResolvers<void>();
    if (!this.full) grant();
    this.#line.push(grant);
    return { granted, leave: () => this.#leave(grant) };
  }

  #leave(grant: () => void): void {
    const place = this.#line.indexOf(grant);
    if (place === -1) return;
    this.#line.splice(place, 1);
    this.#line[this.#limit - 1]?.();
  }
}
