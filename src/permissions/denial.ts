import type { CallFacts, Target } from './facts.ts';
import type { RuleList } from './rule-list.ts';

/** The deny rule that forbids a call. */
export function denyingRule(
  { tool, effect, targets, host, subject, script }: CallFacts,
  deny: RuleList,
): string | undefined {
  const steps = script?.steps ?? [];
  const read = [...targets, ...steps.flatMap((step) => step.operands), ...(script?.inputs ?? [])];
  const changed = [...steps.flatMap((step) => step.changes), ...(script?.outputs ?? [])];
  return (
    (host === undefined ? deny.forSubject(tool, subject) : deny.forHost(tool, host)) ??
    forFiles(deny, tool, targets) ??
    forCommands(
      deny,
      steps.flatMap(({ words, aliases }) => [words, ...aliases]),
    ) ??
    // The preview and the errors of an edit give a file's contents away.
    forFiles(deny, 'read', read) ??
    forFiles(deny, 'edit', effect === 'write' ? targets : changed)
  );
}

/** Why a call that no rule is known to forbid must be asked about all the same, in any mode. */
export function doubtAbout({ script }: CallFacts, deny: RuleList): string | undefined {
  if (!script || deny.rules.length === 0) return undefined;
  if (script.garbled) return 'It could not be checked against your deny rules.';
  const { commands, reads, edits } = script.mentioned;
  const rule = forCommands(deny, commands) ?? forFiles(deny, 'read', reads) ?? forFiles(deny, 'edit', edits);
  return rule && `It may touch what your rule ${rule} denies.`;
}

function forCommands(deny: RuleList, commands: string[][]): string | undefined {
  return commands.map((words) => deny.forCommand(words)).find(Boolean);
}

function forFiles(deny: RuleList, kind: string, files: Target[]): string | undefined {
  const paths = new Set(files.flatMap(({ named, real }) => [named, real]));
  return [...paths].map((path) => deny.forPath(kind, path)).find(Boolean);
}
