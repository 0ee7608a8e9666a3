import { z } from 'zod';

/** The flags that every command which opens a session takes. */
export const sessionFlagsSchema = z.object({
  continue: z.boolean().optional(),
  /** True when the flag came without an id. */
  resume: z.union([z.string(), z.literal(true)]).optional(),
  /** Go on in a copy of the session that `continue` or `resume` names. */
  fork: z.boolean().optional(),
  /** Who answers: baton, or another vendor's agent. */
  agent: z.string().optional(),
  model: z.string().optional(),
  baseUrl: z.string().optional(),
  approval: z.string().optional(),
  yolo: z.boolean().optional(),
  /** Work in a git worktree of this name. True when the flag came without one. */
  worktree: z.union([z.string(), z.literal(true)]).optional(),
  /** Trust this folder, for this run alone. */
  trust: z.boolean().optional(),
  /** 0 lifts a limit that the session has stored. */
  maxCost: z.number().optional(),
  maxTurns: z.number().optional(),
  /** Permission rules, for this run alone. */
  allow: z.array(z.string()).optional(),
  deny: z.array(z.string()).optional(),
  appendSystemPrompt: z.string().optional(),
  /** An editor's, by name and written as in the settings. They may hold keys, so they are never stored. */
  mcpServers: z.record(z.string(), z.unknown()).optional(),
});
export type SessionFlags = z.infer<typeof sessionFlagsSchema>;

/** Which session a client wants. If it is live the client joins it, and otherwise a host is started on these terms. */
export const sessionTargetSchema = z.object({
  flags: sessionFlagsSchema,
  /** Where a new session works. The default is the client's own folder. */
  workspace: z.string().optional(),
  /** One of the `machines` in the settings. */
  machine: z.string().optional(),
  /** Starts no host: a session that is not live is an error. */
  onlyIfLive: z.boolean().optional(),
  /** Nobody is there to set up a model or decide on trust, so a host that needs that fails. */
  unattended: z.boolean().optional(),
  /** The rules and prompt in the flags were given earlier. A host that is started gets them, and a live one keeps its own. */
  carriesFlags: z.boolean().optional(),
  /** The client goes on with the session as it was, so a host that is started takes the last host's rules and prompt. */
  continuesRun: z.boolean().optional(),
  /** Says how the user came here. */
  greeting: z.string().optional(),
});
export type SessionTarget = z.infer<typeof sessionTargetSchema>;
