import type { Facts, Target } from './facts.ts';
import type { RuleList } from './rule-list.ts';

const CHANGES_FILES = /^(rm|mv|cp|tee|touch|truncate|chmod|ln)$/;

/** The deny rule that forbids a call. */
export function denyingRule(
  { tool, effect, targets, host, subject, script }: Facts,
  deny: RuleList,
): string | undefined {
  const onFiles = (kind: string, files: Target[]): (string | undefined)[] =>
    files.flatMap(({ named, real }) => [deny.forPath(kind, named), deny.forPath(kind, real)]);
  const steps = script?.steps ?? [];
  const operands = steps.flatMap((step) => step.operands);
  const changed = steps.filter(({ aliases }) => aliases.some(([name]) => CHANGES_FILES.test(name ?? '')));
  return [
    host === undefined ? deny.forSubject(tool, subject) : deny.forHost(tool, host),
    ...onFiles(tool, targets),
    ...steps.flatMap(({ words, aliases }) => [words, ...aliases].map((each) => deny.forCommand(each))),
    // The preview and the errors of an edit give a file's contents away.
    ...onFiles('read', [...targets, ...operands, ...(script?.inputs ?? [])]),
    ...onFiles('edit', effect === 'write' ? targets : (script?.outputs ?? [])),
    ...onFiles(
      'edit',
      changed.flatMap((step) => step.operands),
    ),
  ].find(Boolean);
}

/** Why a call that no rule is known to forbid must be asked about all the same, in any mode. */
export function doubtAbout({ script }: Facts, deny: RuleList): string | undefined {
  return script?.garbled && deny.rules.length > 0
    ? 'It could not be checked against your deny rules.'
    : undefined;
}
