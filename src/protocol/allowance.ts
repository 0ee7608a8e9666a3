import { z } from 'zod';

/** One of the limits on what an account may use before a reset. */
export const allowanceSchema = z.object({
  /** Goes before "limit": `5-hour`, `weekly`. */
  name: z.string(),
  /** From 0 to 1. */
  used: z.number(),
  /** Epoch milliseconds. */
  resetsAt: z.number().optional(),
});
export type Allowance = z.infer<typeof allowanceSchema>;
