import { UserError } from '../system/errors.ts';

/** A reply that began well and then went wrong. */
export class StreamError extends Error {
  /** The server's error object, or a description. */
  readonly detail: unknown;

  constructor(detail: unknown) {
    super('The reply failed');
    this.detail = detail;
  }
}

/** A reply that arrived, but is no answer. Another attempt may give one. */
export class BadReplyError extends UserError {
  /** Completes "the reply …". */
  readonly fault: string;

  constructor(fault: string) {
    super(`The model's reply ${fault}, three times over. Reword the request, or use another model.`);
    this.fault = fault;
  }
}
