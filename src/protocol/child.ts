import { z } from 'zod';
import type { Agent } from './agent.ts';
import type { AgentEvent } from './event.ts';
import { endpointSchema } from './endpoint.ts';
import { grantSchema } from './rules.ts';

/** What a sub-agent is for, and which tools it has. */
export const roleSchema = z.object({
  /** The name of its agent type, for hooks to match. */
  type: z.string().optional(),
  prompt: z.string().optional(),
  readOnly: z.boolean(),
  /** Files under a deny rule, for a read-only agent that reads without asking. Absolute. */
  hidden: z.array(z.string()).optional(),
  /** Absent if it has them all. */
  tools: z.array(z.string()).optional(),
  deniedTools: z.array(z.string()).optional(),
});
export type Role = z.infer<typeof roleSchema>;

const agentLimitsSchema = z.object({
  /** How many children of one agent work at once. */
  concurrent: z.number(),
  /** How many levels of children there may be. */
  depth: z.number(),
});
export type AgentLimits = z.infer<typeof agentLimitsSchema>;

/**
 * What a parent tells a child before any command. It travels on stdin, which keeps the key out of
 * process listings and passes through `ssh` as it is.
 */
export const childSpecSchema = z.object({
  /** Created if it is new, continued if not. */
  sessionId: z.string().min(1),
  parentId: z.string(),
  /** Another vendor's agent. Absent if it is a baton. */
  agent: z.string().optional(),
  /** The model for another vendor's agent, by that agent's own name for it. */
  model: z.string().optional(),
  /** Behind a launcher it may be relative or start with `~`, for the child to resolve. */
  workspace: z.string(),
  launcher: z.array(z.string()).optional(),
  role: roleSchema,
  /** Present in a member of a team. */
  member: z.object({ briefing: z.string() }).optional(),
  limits: agentLimitsSchema,
  /** 1 for a child of the user's own session. */
  depth: z.number(),
  ...grantSchema.shape,
  endpoint: endpointSchema.optional(),
  /** The project that the parent trusts. The child does too, if it works there. */
  trustedProject: z.string().optional(),
  /** The MCP servers that an editor gave the parent. */
  editorServers: z.record(z.string(), z.unknown()).optional(),
});
export type ChildSpec = z.infer<typeof childSpecSchema>;

/** A `warning` is about the connection, and for the parent's user. Its text follows the child's name. */
export type ChildEvent = AgentEvent | { type: 'warning'; text: string };

/** If the child cannot start, or dies, that comes as a failed `run-end`. */
export type OpenChild = (spec: ChildSpec, emit: (event: ChildEvent) => void) => Agent;
