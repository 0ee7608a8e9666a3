import { dirname } from 'node:path';
import { ruleSchema } from '../protocol/rules.ts';
import { isWithin } from '../system/within.ts';
import type { Folders, ShellStep } from './facts.ts';
import type { ApprovalNeed } from './policy.ts';
import { commandWords, runsAnything, subcommandDepth } from './shell/wrappers.ts';

const MAX_RULES = 4;
const DESTRUCTIVE = /^(rm|mv|dd|chmod|chown|kill|curl|wget)$/;

/** The rules that "always" would add. None if some need cannot be put as a rule. */
export function suggestRules(needs: ApprovalNeed[], folders: Folders): string[] {
  const rules = [...new Set(needs.map((need) => ruleSchema.safeParse(ruleFor(need, folders)).data))];
  return rules.length <= MAX_RULES && rules.every((rule) => rule !== undefined) ? rules : [];
}

/** A rule for each command of a script, which may meet a need that names no command. */
export function commandRules(steps: ShellStep[]): string[] {
  return [...new Set(steps.flatMap((step) => ruleSchema.safeParse(commandRule(step)).data ?? []))];
}

function ruleFor(need: ApprovalNeed, { workspace, home }: Folders): string | undefined {
  if (need.kind === 'consent') return undefined;
  if (need.kind === 'command') return commandRule(need.step);
  // A yes to one skill's rules is no yes to another's.
  if (need.kind === 'tool' && need.tool === 'load_skill') return `load_skill(${need.subject})`;
  if (need.kind === 'tool') return need.host === undefined ? need.tool : `${need.tool}(${need.host})`;
  if (isWithin(workspace, need.path)) return `${need.kind}(./**)`;
  // The folder around it, unless that takes in far more than was asked for.
  const folder = dirname(need.path);
  const path = isWithin(folder, home) || isWithin(folder, workspace) ? need.path : folder;
  return /[*?[\]{}()!\\]/.test(path) ? undefined : `${need.kind}(/${path})`;
}

function commandRule({ words }: ShellStep): string | undefined {
  const [program = ''] = words;
  const prefix = words.slice(0, commandWords(words));
  const general =
    /^[\w./-]+$/.test(program) &&
    prefix.length === subcommandDepth(words) &&
    !runsAnything(program) &&
    !DESTRUCTIVE.test(program);
  if (general) return `bash(${prefix.join(' ')}:*)`;
  // In a rule, a star would stand for more than it did here.
  return words.some((word) => word.includes('*')) ? undefined : `bash(${words.join(' ')})`;
}
