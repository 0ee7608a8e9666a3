import { join, normalize, relative, resolve } from 'node:path';
import picomatch from 'picomatch';
import { WORKTREES } from '../config/paths.ts';
import { covers, parseRule, type RuleKind, type Rules, toolKey } from '../protocol/rules.ts';
import { isWithin } from '../system/within.ts';
import type { Folders } from './facts.ts';
import { matchesWildcard } from '../system/wildcard.ts';

/** MCP names are compared exactly: without underscores, `mcp__a__bc` would be `mcp__ab__c`. */
const namesTool = (listed: string, tool: string): boolean =>
  tool.startsWith('mcp__')
    ? covers(listed, tool) || matchesWildcard(listed, tool)
    : toolKey(listed) === toolKey(tool);

/** baton cuts a long or odd MCP name and adds a hash, where a rule written for Claude Code has it whole. */
function mayBeShortened(listed: string, tool: string): boolean {
  const parts = tool.split('__');
  const matchesPart = (name: string, at: number): boolean => {
    const part = parts[at] ?? '';
    const stem = /^(.+)-[\da-f]{8}$/.exec(part)?.[1];
    return matchesWildcard(name, part) || (stem !== undefined && name.startsWith(stem));
  };
  return listed.startsWith('mcp__') && listed.split('__').every(matchesPart);
}

/** The rules of one kind. Each look-up returns the first rule that matches. */
export class RuleList {
  readonly rules: readonly { text: string; tool: string; pattern?: string }[];
  readonly #basesOf: (rule: string) => string[];
  readonly #home: string;
  readonly #isRestrictive: boolean;
  /** A long script has thousands of words to be tried as paths. */
  readonly #paths = new Map<string, PathPattern & { matches(path: string): boolean }>();

  /**
   * `basesOf` gives the folders that a rule's relative path starts from. Restrictive rules, which deny or ask, also match
   * a path in another letter case and an MCP name that was shortened.
   */
  constructor(
    rules: readonly string[],
    basesOf: (rule: string) => string[],
    home: string,
    isRestrictive = false,
  ) {
    this.#isRestrictive = isRestrictive;
    this.rules = rules.map((text) => ({ text, ...parseRule(text) }));
    this.#basesOf = basesOf;
    this.#home = home;
  }

  /** A rule that names the tool, and either has no pattern or has one that `matches`. */
  forTool(
    name: string,
    matches: (pattern: string, rule: string) => boolean = (pattern) => pattern === '*',
  ): string | undefined {
    return this.rules.find(
      ({ tool, pattern, text }) =>
        (namesTool(tool, name) || (this.#isRestrictive && mayBeShortened(tool, name))) &&
        (!pattern || matches(pattern, text)),
    )?.text;
  }

  /** `subject` is the agent type or the skill that a call names. */
  forSubject(tool: string, subject = ''): string | undefined {
    return this.forTool(
      tool,
      (pattern) =>
        matchesWildcard(pattern.toLowerCase().replace(/[: ]\*$/, ''), subject.toLowerCase()) ||
        matchesWildcard(pattern.toLowerCase(), subject.toLowerCase()),
    );
  }

  forCommand(words: readonly string[]): string | undefined {
    return this.forTool('bash', (pattern) => {
      const line = words.join(' ');
      const prefix = /^(.+)[: ]\*$/.exec(pattern)?.[1];
      return prefix === undefined
        ? matchesWildcard(pattern, line)
        : matchesWildcard(prefix, line) || matchesWildcard(`${prefix} *`, line);
    });
  }

  forHost(tool: string, host: string): string | undefined {
    const name = host.toLowerCase().replace(/\.(?=:|$)/, '');
    return this.forTool(tool, (pattern) => {
      const wanted = pattern.toLowerCase().replace(/^domain:/, '');
      return matchesWildcard(wanted, name) || matchesWildcard(wanted, name.replace(/:\d+$/, ''));
    });
  }

  /** As in `.gitignore`: a name with no slash matches at any depth, and a folder covers what is in it. */
  forPath(tool: string, path: string): string | undefined {
    return this.forTool(tool, (pattern, rule) => {
      const { start, up, glob, matches } = this.#compiled(pattern);
      return this.#foldersFor(start, rule).some((folder) => {
        const base = resolve(folder, up);
        // A line break would stop a wildcard.
        const inside = relative(base, path).replace(/[\n\r\u2028\u2029]/g, '?');
        // Real folders have names such as `(auth)`, which as a pattern is a group.
        const isNamed =
          `/${inside}/`.startsWith(`/${glob}/`) ||
          (glob.startsWith('**/') && `/${inside}/`.includes(`${glob.slice(2)}/`));
        return isWithin(base, path) && (glob === '**' || isNamed || matches(inside));
      });
    });
  }

  #compiled(pattern: string): PathPattern & { matches(path: string): boolean } {
    const known = this.#paths.get(pattern);
    if (known) return known;
    const parsed = parsePath(pattern);
    const compiled = {
      ...parsed,
      matches: picomatch([parsed.glob, `${parsed.glob}/**`], {
        dot: true,
        nonegate: true,
        nocase: this.#isRestrictive,
      }),
    };
    this.#paths.set(pattern, compiled);
    return compiled;
  }

  /** One slash is the root to most people, and the project to those who know Claude Code. */
  #foldersFor(start: string | undefined, rule: string): string[] {
    if (start === '~/') return [this.#home];
    if (start === '//') return ['/'];
    return start === '/' ? ['/', ...this.#basesOf(rule)] : this.#basesOf(rule);
  }
}

/** Where a pattern starts, the `../` that lead up from there, and the glob below that. */
interface PathPattern {
  start?: string;
  up: string;
  glob: string;
}

function parsePath(pattern: string): PathPattern {
  const [, start, rest = ''] =
    /^(~\/|\/\/?|\.\/)?(.*?)\/?$/.exec(pattern.replace(/^(~|\.\.?)$/, '$1/.')) ?? [];
  if (!start && !rest.includes('/')) return { up: '', glob: `**/${rest}` };
  const [, up = '', below] = /^((?:\.\.(?:\/|$))*)(.*)$/.exec(normalize(rest)) ?? [];
  return { start, up, glob: below && below !== '.' ? below : '**' };
}

/** The rules of each kind, anchored where its author meant. */
export function ruleLists(
  rules: Rules,
  { workspace, home, own, worktree }: Folders,
): Record<RuleKind, RuleList> {
  const base = rules.base ?? workspace;
  // A member's worktree stands for the project, so what is allowed in one is allowed in the other.
  const here = own.some((folder) => isWithin(join(folder, WORKTREES), workspace)) ? [workspace] : [];
  const anchors = (rule: string): string[] => {
    const folder = rules.projects?.[rule] ?? base;
    return worktree && isWithin(worktree.project, folder)
      ? [folder, join(worktree.root, relative(worktree.project, folder))]
      : [folder, ...here];
  };
  // Denying too much is the safe mistake, so a denial is tried from every folder that could be meant.
  const anyBase = (rule: string): string[] => [...anchors(rule), base, workspace];
  return {
    allow: new RuleList(rules.allow, anchors, home),
    ask: new RuleList(rules.ask ?? [], anyBase, home, true),
    deny: new RuleList(rules.deny, anyBase, home, true),
  };
}
