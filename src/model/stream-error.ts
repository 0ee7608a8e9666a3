/** A reply that began well and then went wrong. */
export class StreamError extends Error {
  /** The server's error object, or a description. */
  readonly detail: unknown;

  constructor(detail: unknown) {
    super('The reply failed');
    this.detail = detail;
  }
}
