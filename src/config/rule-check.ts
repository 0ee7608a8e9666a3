import { parseRule, toolKey } from '../protocol/rules.ts';
import type { Layer } from './layers.ts';

/** Tools whose rules take a path, and those whose rules take something else in brackets. */
export const ON_PATHS = ['read', 'edit', 'grep', 'glob', 'ls'];
const ON_TEXT = ['bash', 'web_fetch', 'agent_spawn', 'load_skill', 'team_create'];
const BARE =
  `web_search tool_search todo_write present_plan ask_user schedule_wakeup goal_done job_list job_output job_kill agent_list agent_message
  agent_output agent_wait agent_stop agent_takeover session_recall session_read session_ask session_takeover memory_save memory_read memory_list memory_search
  memory_delete team_list team_delete team_status team_send_message team_read_messages team_shutdown_request
  team_approve_shutdown team_reject_shutdown team_task_create team_task_list team_task_get team_task_update`.split(
    /\s+/,
  );

const isAmong = (names: string[], tool: string): boolean =>
  names.some((name) => toolKey(name) === toolKey(tool));

/** Names each rule that can match nothing, since its author believes that it holds. */
export function deadRules(layers: Layer[]): string[] {
  return layers.flatMap(({ source, config: { permissions } }) =>
    (['deny', 'ask', 'allow'] as const).flatMap((kind) =>
      (permissions?.[kind] ?? []).flatMap((rule) => {
        const fault = faultOf(rule);
        return fault ? `The ${kind} rule ${rule} in ${source} matches nothing: ${fault}.` : [];
      }),
    ),
  );
}

export function faultOf(rule: string): string | undefined {
  const { tool, pattern } = parseRule(rule);
  const takesPath = isAmong(ON_PATHS, tool);
  const takesPattern = takesPath || isAmong(ON_TEXT, tool);
  if (!takesPattern && !isAmong(BARE, tool) && !tool.startsWith('mcp__')) {
    return `baton has no tool named ${tool}, though another agent may. Its own are bash, read, edit, web_fetch and so on`;
  }
  if (pattern === undefined || pattern === '*') return undefined;
  if (!takesPattern) return `${tool} takes nothing in brackets`;
  if (/[\u00a0\u200b]/.test(pattern) && !takesPath)
    return 'it holds a no-break or invisible space. Type it again';
  if (/^(["']).*\1$/.test(pattern)) return 'quotes count as part of it. Leave them out';
  if (/\)[\s,;]+[\w-]+\(/.test(pattern)) return 'it is a list. Write one rule for each';
  if (toolKey(tool) === 'bash') {
    if (/:\*\s*,|:\*\s*\|/.test(pattern)) return 'it is a list. Write one rule for each';
    return /\s(&&|\|\|?|;)\s|\w;\s/.test(pattern) && !/\s-(c|e)\s/.test(pattern)
      ? 'a rule is matched against one command at a time. Write one rule for each'
      : undefined;
  }
  if (/[,|;]/.test(pattern.replace(/\{.*\}|[@+?*!]\(.*\)/g, '')))
    return 'it is a list. Write one rule for each';
  if (/\$[A-Z_{]|%\w+%|^~\w/.test(pattern))
    return 'variables are not filled in. Write the path out, with ~/ for your home';
  if (takesPath && /\w\\\w/.test(pattern)) return 'paths are written with /';
  if (takesPath && pattern.startsWith('!')) return 'a rule cannot make an exception with !';
  if (toolKey(tool) === 'webfetch' && pattern.includes('/'))
    return 'it takes a host, such as example.com, and no URL';
  return undefined;
}
