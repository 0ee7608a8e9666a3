import { z } from 'zod';
import type { Agent, EventSink } from './agent.ts';
import { endpointSchema } from './endpoint.ts';
import { approvalModeSchema } from './event.ts';

/**
 * What a parent tells a child before any command. It travels on stdin, which keeps the key out of
 * process listings and passes through `ssh` as it is.
 */
export const childSpecSchema = z.object({
  /** Created if it is new, continued if not. */
  sessionId: z.string().min(1),
  parentId: z.string(),
  workspace: z.string(),
  /** 1 for a child of the user's own session. */
  depth: z.number(),
  approval: approvalModeSchema,
  endpoint: endpointSchema.optional(),
});
export type ChildSpec = z.infer<typeof childSpecSchema>;

/** If the child cannot start, or dies, that comes as a failed `run-end`. */
export type OpenChild = (spec: ChildSpec, emit: EventSink) => Agent;
