import { examine } from '../../permissions/examine.ts';
import type { Folders } from '../../permissions/facts.ts';
import { ruleLists } from '../../permissions/rule-list.ts';
import type { ShellSetting } from '../../permissions/shell/script.ts';
import type { ProposedCall } from '../../protocol/feature.ts';

/**
 * How much of a call a hook's `if` names. A script that cannot be read through counts as `part`,
 * since a guard must not be passed by writing a command obscurely.
 */
export async function coverage(
  rule: string,
  { name, access }: ProposedCall,
  folders: Folders,
  setting: ShellSetting,
): Promise<'all' | 'part' | 'none'> {
  const rules = ruleLists({ allow: [rule], deny: [] }, folders).allow;
  if (!rules.forTool(name, () => true)) return 'none';
  if (rules.forTool(name)) return 'all';
  const { script, targets, host, subject } = await examine(name, access, setting);
  if (script) {
    const { steps, understood } = script;
    if (!understood) return 'part';
    if (steps.length > 0 && steps.every(({ words }) => rules.forCommand(words))) return 'all';
    const commands = steps.flatMap(({ words, aliases }) => [words, ...aliases]);
    return commands.some((words) => rules.forCommand(words)) ? 'part' : 'none';
  }
  if (targets.some(({ real }) => rules.forPath(name, real))) return 'all';
  if (targets.some(({ named }) => rules.forPath(name, named))) return 'part';
  return (host === undefined ? rules.forSubject(name, subject) : rules.forHost(name, host)) ? 'all' : 'none';
}
