import { relative } from 'node:path';
import picomatch from 'picomatch';
import { covers, parseRule } from '../../protocol/rules.ts';
import { isWithin } from '../../system/within.ts';

/** Names under which one kind of access is also known. */
const SYNONYMS: Record<string, string> = { write: 'edit', multiedit: 'edit' };

const keyOf = (tool: string): string => {
  const key = tool.toLowerCase().replaceAll('_', '');
  return Object.hasOwn(SYNONYMS, key) ? (SYNONYMS[key] ?? key) : key;
};

/** MCP names are compared exactly: without underscores, `mcp__a__bc` would be `mcp__ab__c`. */
const names = (listed: string, tool: string): boolean =>
  tool.startsWith('mcp__') ? covers(listed, tool) : keyOf(listed) === keyOf(tool);

/** Allow rules or deny rules. Each look-up returns the first rule that matches. */
export class RuleList {
  readonly rules: readonly { text: string; tool: string; pattern?: string }[];
  readonly #bases: string[];
  readonly #home: string;

  constructor(rules: readonly string[], bases: string[], home: string) {
    this.rules = rules.map((text) => ({ text, ...parseRule(text) }));
    this.#bases = bases;
    this.#home = home;
  }

  /** A rule that names the tool, and either has no pattern or has one that `matches`. */
  forTool(
    name: string,
    matches: (pattern: string) => boolean = (pattern) => pattern === '*',
  ): string | undefined {
    return this.rules.find(({ tool, pattern }) => names(tool, name) && (!pattern || matches(pattern)))?.text;
  }

  /** `subject` is the agent type or the skill that a call names. */
  forSubject(tool: string, subject = ''): string | undefined {
    return this.forTool(tool, (pattern) => fits(pattern.toLowerCase(), subject.toLowerCase()));
  }

  forCommand(words: readonly string[]): string | undefined {
    return this.forTool('bash', (pattern) => {
      const line = words.join(' ');
      const prefix = /^(.+)[: ]\*$/.exec(pattern)?.[1];
      return prefix === undefined ? fits(pattern, line) : fits(prefix, line) || fits(`${prefix} *`, line);
    });
  }

  forHost(tool: string, host: string): string | undefined {
    const name = host.toLowerCase().replace(/\.(?=:|$)/, '');
    return this.forTool(tool, (pattern) => {
      const wanted = pattern.toLowerCase().replace(/^domain:/, '');
      return fits(wanted, name) || fits(wanted, name.replace(/:\d+$/, ''));
    });
  }

  /** As in `.gitignore`: a name with no slash matches at any depth, and a folder covers what is in it. */
  forPath(tool: string, path: string): string | undefined {
    return this.forTool(tool, (pattern) => {
      const [, start, rest = ''] = /^(~\/|\/\/?|\.\/)?(.*?)\/?$/.exec(pattern) ?? [];
      const glob = start || rest.includes('/') ? rest || '**' : `**/${rest}`;
      const matches = picomatch([glob, `${glob}/**`], { dot: true, nonegate: true });
      return this.#foldersFor(start).some(
        (base) => isWithin(base, path) && (glob === '**' || matches(relative(base, path))),
      );
    });
  }

  /** One slash is the root to most people, and the project to those who know Claude Code. */
  #foldersFor(start: string | undefined): string[] {
    if (start === '~/') return [this.#home];
    if (start === '//') return ['/'];
    return start === '/' ? ['/', ...this.#bases] : this.#bases;
  }
}

/** Whether `text` fits a pattern in which `*` stands for anything. */
function fits(pattern: string, text: string): boolean {
  const [first = '', ...pieces] = pattern.split('*');
  const last = pieces.pop();
  if (last === undefined) return text === first;
  if (!text.startsWith(first)) return false;
  let at = first.length;
  for (const piece of pieces) {
    const found = text.indexOf(piece, at);
    if (found === -1) return false;
    at = found + piece.length;
  }
  return text.slice(at).endsWith(last);
}
