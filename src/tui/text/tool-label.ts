import { oneLine } from '../../system/text.ts';

const LABELS = new Map(
  Object.entries({
    bash: 'Run',
    grep: 'Search',
    glob: 'Find files',
    web_fetch: 'Fetch',
    web_search: 'Search the web',
    tool_search: 'Find tools',
    ask_user: 'Ask',
    todo_write: 'Update checklist',
    schedule_wakeup: 'Wake up',
    goal_done: 'End goal',
    job_list: 'List jobs',
    job_output: 'Read job',
    job_kill: 'Stop job',
    agent_spawn: 'Start agent',
    agent_list: 'List agents',
    agent_message: 'Message agent',
    agent_output: 'Check agent',
    agent_wait: 'Wait for agent',
    agent_stop: 'Stop agent',
    agent_takeover: 'Take over agent',
    session_takeover: 'Take over session',
    session_recall: 'Search sessions',
    session_read: 'Read session',
    memory_save: 'Remember',
    memory_read: 'Read memory',
    memory_list: 'List memories',
    memory_search: 'Search memory',
    memory_delete: 'Forget',
    team_create: 'Start team',
    team_list: 'List teams',
    team_status: 'Check team',
    team_delete: 'End team',
    team_send_message: 'Message',
    team_read_messages: 'Read messages',
    team_shutdown_request: 'Ask to stop',
    team_approve_shutdown: 'Agree to stop',
    team_reject_shutdown: 'Decline to stop',
    team_task_create: 'Add task',
    team_task_list: 'List tasks',
    team_task_get: 'Read task',
    team_task_update: 'Update task',
  }),
);

/** What the screen calls a tool. One that is not listed gets the words of its name, after its MCP server's. */
export function toolLabel(name: string): string {
  const [, server, tool = name] = /^mcp__(.+?)__(.+)$/.exec(name) ?? [];
  const words = oneLine(tool.replaceAll('_', ' '));
  if (server) return `${oneLine(server)}: ${words}`;
  return LABELS.get(name) ?? words.charAt(0).toUpperCase() + words.slice(1);
}

/** What follows the label. Another agent's call with no subject has its name for a title, which would read twice. */
export function toolSubject({ name, title }: { name: string; title: string }): string {
  return title === name.replace(/_+/g, ' ') && !LABELS.has(name) ? '' : title;
}
