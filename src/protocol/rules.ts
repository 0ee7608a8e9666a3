import { z } from 'zod';
import { approvalModeSchema } from './event.ts';

const RULE = /^([a-z][\w-]*)(?:\((\S.*)\))?$/i;
const MALFORMED = 'must be a rule such as bash(npm test:*), edit(src/**) or web_fetch(example.com)';

export const ruleSchema = z.string(MALFORMED).trim().max(1000, MALFORMED).regex(RULE, MALFORMED);

export const rulesSchema = z.object({
  allow: z.array(ruleSchema),
  deny: z.array(ruleSchema),
  /** The folder that relative paths in the rules start from, if that is not the workspace. */
  base: z.string().optional(),
});
export type Rules = z.infer<typeof rulesSchema>;

export function parseRule(rule: string): { tool: string; pattern?: string } {
  const [, tool = '', pattern] = RULE.exec(rule) ?? [];
  return { tool, pattern };
}

/** What a child may do without asking, and what it may not do at all. */
export const grantSchema = z.object({ approval: approvalModeSchema, rules: rulesSchema });
export type Grant = z.infer<typeof grantSchema>;
