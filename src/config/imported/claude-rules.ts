import { parseRule, type RuleKind, ruleSchema, toolKey } from '../../protocol/rules.ts';
import { matchesWildcard } from '../../system/wildcard.ts';
import { faultOf, ON_PATHS } from '../rule-check.ts';

/** What a wildcard in a tool's name can stand for. */
const TOOLS = 'Bash Read Edit Write Glob Grep WebFetch WebSearch Agent Skill TodoWrite mcp__*'.split(' ');
/** Rules for these have nothing to guard in baton, and Claude Code applies them itself. */
const CLAUDE_ONLY =
  /^(PowerShell|Cd|LSP|Monitor|Workflow|Artifact|ToolSearch|SendMessage|SlashCommand|BashOutput|KillShell|NotebookRead|TodoRead|RemoteTrigger|PushNotification|(Task|Cron|Team|Enter|Exit)[A-Z]\w+|\w+McpResources?Tool)$/;
const BY_PARAMETER =
  /^(model|isolation|subagent_type|run_in_background|dangerouslyDisableSandbox|timeout|command|file_path|path|url)\s*:/;

type Translation = { rules: string[] } | { fault: string };

/** One of Claude Code's rules, as baton must write it to mean the same. `slash` stands for a path's single leading `/`. */
export function translateRule(written: unknown, kind: RuleKind, slash: string): Translation {
  if (typeof written === 'string' && /^(?!mcp__)[\w*]*\*[\w*]*$/.test(written)) {
    const rules = TOOLS.filter((tool) => matchesWildcard(written, tool));
    return kind === 'allow' || rules.length === 0 ? { fault: 'name each tool in full' } : { rules };
  }
  const { data: rule } = ruleSchema.safeParse(written);
  if (!rule) return { fault: 'it is not of the form Tool or Tool(pattern), on one line' };
  const { tool, pattern } = parseRule(rule);
  if (CLAUDE_ONLY.test(tool)) return { rules: [] };
  const fault = (kind === 'allow' && wouldAllowMore(tool, pattern)) || cannotMatch(rule);
  if (fault) return { fault };
  if (pattern === undefined) return { rules: [rule] };
  const plain = pattern.replace(/\\([()])/g, '$1');
  if (ON_PATHS.includes(toolKey(tool))) return { rules: [`${tool}(${pathPattern(plain, kind, slash)})`] };
  return { rules: [`${tool}(${tool === 'Skill' ? plain.replace(/^\//, '') : plain})`] };
}

function pathPattern(pattern: string, kind: RuleKind, slash: string): string {
  if (/^\/(?!\/)/.test(pattern)) return slash + pattern.slice(1);
  // Claude Code drops a `./`, and then guards a lone name or folder at any depth.
  const name = /^(?:\.\/)?(?!(?:~|\.\.?|\*\*)(?:\/|$))([^/]+)(\/(?:\*\*)?)?$/.exec(pattern);
  if (!name || kind === 'allow') return pattern;
  return name[2] === '/**' ? `**/${name[1]}/**` : `${name[1]}${name[2] ?? ''}`;
}

function wouldAllowMore(tool: string, pattern = ''): string | undefined {
  if (/^mcp__(?![\w-]+__).*\*/.test(tool)) return 'name the server in full';
  if (tool === 'WebFetch' && /^domain:(?!\*$)(.+\*|\*[^.])/.test(pattern))
    return "baton's wildcard would match more sites";
  if (pattern && tool !== 'Edit' && toolKey(tool) === 'edit')
    return 'Claude Code allows paths only under Edit';
  return undefined;
}

function cannotMatch(rule: string): string | undefined {
  const { tool, pattern = '' } = parseRule(rule);
  const isPrefix = tool === 'Bash' && pattern.endsWith(':*');
  if (BY_PARAMETER.test(pattern) && !isPrefix) return "baton does not match a call's parameters";
  // A guard with no wildcard is also compared with the whole command line.
  return tool === 'Bash' && pattern && !pattern.includes('*') ? undefined : faultOf(rule);
}
