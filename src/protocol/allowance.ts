/** One of the limits on what an account may use before a reset. */
export interface Allowance {
  /** From 0 to 1. */
  used: number;
  /** Goes before "limit": `5-hour`, `weekly`. */
  name: string;
  /** Epoch milliseconds. */
  resetsAt?: number;
}
