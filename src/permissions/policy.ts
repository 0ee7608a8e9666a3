import { join, relative } from 'node:path';
import { WORKTREES } from '../config/paths.ts';
import type { ApprovalMode } from '../protocol/event.ts';
import type { Rules } from '../protocol/rules.ts';
import { isWithin } from '../system/within.ts';
import type { CallFacts, Folders, Script, ShellStep, Target } from './facts.ts';
import { guardedPart } from './guarded.ts';
import { type RuleList, ruleLists } from './rule-list.ts';

/** One reason to ask. `why` is given where the request alone does not show it. */
export type ApprovalNeed =
  | { kind: 'command'; step: ShellStep }
  | { kind: 'read' | 'edit'; path: string; why?: string }
  | { kind: 'tool'; tool: string; host?: string; subject?: string }
  /** No rule can meet it. */
  | { kind: 'consent'; why?: string };

export type PolicyDecision =
  | { type: 'allow' }
  | { type: 'deny'; reason: string }
  | { type: 'ask'; needs: ApprovalNeed[] };

export interface Terms {
  mode: ApprovalMode;
  rules: Rules;
  folders: Folders;
  /** Folders that need no approval to read, wherever they are. */
  readable?: string[];
  /** Refuses any command that is not known to only read, whatever the mode and the rules. */
  readOnly?: boolean;
  /** Whether the command would run in baton's sandbox. */
  confined?: boolean;
  /** Whether the user said yes to everything this turn. */
  turnAllowed?: boolean;
}

const READ_ONLY =
  'You are read-only, and this command is not known to only read. Use plain commands such as ls, cat, grep, find and git log, with no variables or output files.';

const PLANNING =
  'Plan mode is on, and this is not known to only read. Use the reading tools and plain commands such as ls, grep and git log, and put changes in your plan.';

/** Decides from the facts alone: it touches no file and asks nobody. */
export class Policy {
  readonly #terms: Terms;
  readonly #allow: RuleList;
  readonly #ask: RuleList;
  readonly #deny: RuleList;

  constructor(terms: Terms) {
    const { allow, ask, deny } = ruleLists(terms.rules, terms.folders);
    this.#terms = terms;
    this.#allow = allow;
    this.#ask = ask;
    this.#deny = deny;
  }

  decide(facts: CallFacts): PolicyDecision {
    const { mode, readOnly } = this.#terms;
    const rule = ruleAgainst(facts, this.#deny);
    if (rule)
      return { type: 'deny', reason: `The user's rule ${rule} forbids this. Do not try another way.` };
    if (mode === 'plan' && mayChange(facts)) return { type: 'deny', reason: PLANNING };
    if (readOnly && facts.script && !onlyReads(facts.script)) return { type: 'deny', reason: READ_ONLY };
    const asking = ruleAgainst(facts, this.#ask);
    if (facts.effect === 'internal' && !asking) return { type: 'allow' };
    const needs = mode === 'auto' ? [] : this.#needs(facts);
    if (asking) needs.push({ kind: 'consent', why: `Your rule ${asking} asks first.` });
    const possible = possibleMatch(facts, this.#deny, 'deny') ?? possibleMatch(facts, this.#ask, 'ask');
    if (possible) needs.push({ kind: 'consent', why: possible });
    return needs.length > 0 ? { type: 'ask', needs } : { type: 'allow' };
  }

  /** Whether a search of these targets must leave this file out. */
  hides(path: string, targets: Target[]): boolean {
    const resolved = targets.map(({ named, real }) => join(real, relative(named, path)));
    // A search that names what an ask rule covers has been asked about. One that only comes across it has not.
    const lists = forFiles(this.#ask, 'read', targets) ? [this.#deny] : [this.#deny, this.#ask];
    return [path, ...resolved].some((each) => lists.some((list) => list.forPath('read', each)));
  }

  #needs({ tool, effect, targets, host, subject, script, leavesSandbox }: CallFacts): ApprovalNeed[] {
    // Rules were given for commands that stay inside.
    if (leavesSandbox !== undefined)
      return [{ kind: 'consent', why: `Its reason: ${leavesSandbox || 'none given'}` }];
    if (this.#terms.turnAllowed || this.#terms.confined) return [];
    if (script) return this.#allow.forTool(tool) ? [] : this.#toRun(script);
    if (host !== undefined && targets.length === 0)
      return this.#allow.forHost(tool, host) ? [] : [{ kind: 'tool', tool, host }];
    if (effect === 'write' && targets.length > 0) return targets.flatMap((target) => this.#toEdit(target));
    if (this.#allow.forSubject(tool, subject)) return [];
    if (effect === 'read' && targets.length > 0) return targets.flatMap((target) => this.#toRead(target));
    return effect === 'read' && this.#terms.mode !== 'strict' ? [] : [{ kind: 'tool', tool, subject }];
  }

  #toRun({ steps, inputs, outputs, understood }: Script): ApprovalNeed[] {
    if (!understood) return [{ kind: 'consent' }];
    return [
      ...steps.flatMap((step) => this.#toRunStep(step)),
      ...inputs.flatMap((target) => this.#toRead(target)),
      ...outputs.flatMap((target) => this.#toEdit(target)),
    ];
  }

  #toRunStep(step: ShellStep): ApprovalNeed[] {
    if (this.#allow.forCommand(step.words)) return [];
    if (!step.readOnly || this.#terms.mode === 'strict') return [{ kind: 'command', step }];
    const rule = step.sweeps && this.#deny.forTool('read', () => true);
    if (rule) return [{ kind: 'consent', why: `It may read files that ${rule} denies.` }];
    const asking = step.sweeps && this.#ask.forTool('read', () => true);
    if (asking) return [{ kind: 'consent', why: `It may read files that ${asking} asks about.` }];
    return step.operands.flatMap((target) => this.#toRead(target));
  }

  #toRead({ real: path }: Target): ApprovalNeed[] {
    const { mode, folders } = this.#terms;
    if (this.#allow.forPath('read', path)) return [];
    if (mode !== 'strict' && this.#terms.readable?.some((folder) => isWithin(folder, path))) return [];
    if (!isWithin(folders.workspace, path)) return [{ kind: 'read', path, why: outside(path) }];
    return mode === 'strict' || this.#isOwn(path) ? [{ kind: 'read', path }] : [];
  }

  #toEdit({ named, real: path }: Target): ApprovalNeed[] {
    const { mode, folders } = this.#terms;
    const [guarded] = [named, path].flatMap((each) => guardedPart(relative(folders.workspace, each)) ?? []);
    if (guarded)
      return [{ kind: 'consent', why: `What is written to ${guarded} can later run without asking.` }];
    if (this.#isOwn(path))
      return [{ kind: 'consent', why: "This is one of baton's own files, which decide what runs." }];
    if (this.#allow.forPath('edit', path)) return [];
    if (!isWithin(folders.workspace, path)) return [{ kind: 'edit', path, why: outside(path) }];
    return mode === 'edits' || mode === 'sandbox' ? [] : [{ kind: 'edit', path }];
  }

  #isOwn(path: string): boolean {
    return this.#terms.folders.own.some(
      (folder) => isWithin(folder, path) && !isWithin(join(folder, WORKTREES), path),
    );
  }
}

export function onlyReads({ steps, outputs, understood }: Script): boolean {
  return understood && outputs.length === 0 && steps.every((step) => step.readOnly);
}

function mayChange({ effect, script }: CallFacts): boolean {
  return script ? !onlyReads(script) : effect === 'write' || effect === 'execute';
}

function outside(path: string): string {
  return `Outside the workspace: ${path}`;
}

/** The deny or ask rule that covers a call. */
function ruleAgainst(
  { tool, effect, targets, host, subject, script, command }: CallFacts,
  rules: RuleList,
): string | undefined {
  const steps = script?.steps ?? [];
  const read = [...targets, ...steps.flatMap((step) => step.operands), ...(script?.inputs ?? [])];
  const changed = [...steps.flatMap((step) => step.changes), ...(script?.outputs ?? [])];
  return (
    (host === undefined ? rules.forSubject(tool, subject) : rules.forHost(tool, host)) ??
    // An MCP name that had to be changed has a hash here, and none in Claude Code's rules.
    rules.forTool(tool.replace(/-[\da-f]{8}(?=__|$)/g, '')) ??
    forFiles(rules, tool, targets) ??
    rules.forTool(tool, (pattern) => pattern === command?.trim()) ??
    forCommands(
      rules,
      steps.flatMap(({ words, aliases }) => [words, ...aliases]),
    ) ??
    // The preview and the errors of an edit give a file's contents away.
    forFiles(rules, 'read', read) ??
    forFiles(rules, 'edit', effect === 'write' ? targets : changed)
  );
}

/** Why a call that no rule is known to cover must be asked about all the same, in any mode. */
function possibleMatch({ script }: CallFacts, rules: RuleList, kind: 'deny' | 'ask'): string | undefined {
  if (!script || rules.rules.length === 0) return undefined;
  if (script.garbled) return `It could not be checked against your ${kind} rules.`;
  const { commands, reads, edits } = script.mentioned;
  const rule =
    forCommands(rules, commands) ?? forFiles(rules, 'read', reads) ?? forFiles(rules, 'edit', edits);
  return rule && `It may touch what your rule ${rule} ${kind === 'deny' ? 'denies' : 'asks about'}.`;
}

function forCommands(rules: RuleList, commands: string[][]): string | undefined {
  return commands.map((words) => rules.forCommand(words)).find(Boolean);
}

function forFiles(rules: RuleList, kind: string, files: Target[]): string | undefined {
  const paths = new Set(files.flatMap(({ named, real }) => [named, real]));
  return [...paths].map((path) => rules.forPath(kind, path)).find(Boolean);
}
