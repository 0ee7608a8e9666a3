import { z } from 'zod';
import { approvalModeSchema } from './event.ts';

const RULE = /^([a-z][\w-]*|mcp__[\w*-]+)(?:\((\S.*)\))?$/i;
const MALFORMED = 'must be a rule such as bash(npm test:*), edit(src/**) or web_fetch(example.com)';

export const ruleSchema = z.string(MALFORMED).trim().max(1000, MALFORMED).regex(RULE, MALFORMED);

const rulesSchema = z.object({
  allow: z.array(ruleSchema),
  /** What is asked about in every mode, whatever allows it. */
  ask: z.array(ruleSchema).optional(),
  deny: z.array(ruleSchema),
  /** The folder that relative paths in the rules start from, if that is not the workspace. */
  base: z.string().optional(),
  /** For a rule from a project's settings, the project's folder, which takes the place of `base`. */
  projects: z.record(z.string(), z.string()).optional(),
});
export type Rules = z.infer<typeof rulesSchema>;

export type RuleKind = 'allow' | 'ask' | 'deny';

export function parseRule(rule: string): { tool: string; pattern?: string } {
  const [, tool = '', pattern] = RULE.exec(rule) ?? [];
  return { tool, pattern };
}

/** Claude Code's names for what baton's tools do. */
const SYNONYMS = new Map([
  ['write', 'edit'],
  ['multiedit', 'edit'],
  ['notebookedit', 'edit'],
  ['agent', 'agentspawn'],
  ['task', 'agentspawn'],
  ['skill', 'loadskill'],
  ['askuserquestion', 'askuser'],
]);

/** The same for every spelling of one tool's name. */
export function toolKey(tool: string): string {
  const key = tool.toLowerCase().replaceAll('_', '');
  return SYNONYMS.get(key) ?? key;
}

/** Whether a name in a rule or a role takes in a tool. `mcp__server` and `mcp__server__*` take in a server's. */
export function covers(listed: string, tool: string): boolean {
  if (listed === tool) return true;
  if (!listed.startsWith('mcp__')) return false;
  if (listed.endsWith('__*')) return tool.startsWith(listed.slice(0, -1));
  return listed.split('__').length === 2 && tool.startsWith(`${listed}__`);
}

/** What a child may do without asking, and what it may not do at all. */
export const grantSchema = z.object({ approval: approvalModeSchema, rules: rulesSchema });
export type Grant = z.infer<typeof grantSchema>;

/** The most that a sender who is not the user may have a session do. */
export const senderLimitSchema = grantSchema.extend({
  /** If so, what the user has allowed for the session was allowed for this sender's work. */
  startedSession: z.boolean().optional(),
});
export type SenderLimit = z.infer<typeof senderLimitSchema>;
