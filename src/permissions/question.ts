import type { ApprovalMode } from '../protocol/event.ts';
import type { Choice, NewQuestion } from '../protocol/question.ts';
import type { PreparedCall } from '../protocol/tool.ts';
import type { ApprovalNeed } from './policy.ts';

/** As much of a call as it takes to judge it, whoever would run it. */
export type Proposal = Pick<PreparedCall, 'title' | 'access' | 'preview'>;

interface ApprovalReasons {
  mode: ApprovalMode;
  needs: ApprovalNeed[];
  /** Those that an "always" would add. */
  rules: string[];
}

/** What each tool does to the subject in its title. */
const ACTIONS = new Map(
  Object.entries({
    read: 'Read',
    edit: 'Edit',
    write: 'Write',
    glob: 'List the files matching',
    grep: 'Search for',
    web_fetch: 'Fetch',
    web_search: 'Search the web for',
    memory_save: 'Save the note',
    memory_delete: 'Delete the note',
    agent_spawn: 'Start the sub-agent',
    session_ask: 'Ask a fork of',
    team_create: 'Start the team',
  }),
);

/** The title says what will happen. It also says why baton asks, unless the body has a reason of its own. */
export async function approvalQuestion(
  tool: string,
  prepared: Proposal,
  { mode, needs, rules }: ApprovalReasons,
): Promise<NewQuestion> {
  const { command, leavesSandbox } = prepared.access;
  const why = needs.flatMap((need) => ('why' in need && need.why) || []).at(0);
  const listed = rules.join(', ');
  // Nobody should agree to a rule that the row has cut short.
  const fitsRow = listed.length <= 44;
  const detail = fitsRow ? listed : 'the rules above';
  const always: Choice[] = [
    { id: 'session', label: 'Yes, for this session', detail },
    { id: 'saved', label: 'Yes, always in this folder', detail },
  ];
  return {
    kind: 'approval',
    title: [`${actionOf(tool, prepared)}?`, !why && usualReason(tool, needs[0], mode)]
      .filter(Boolean)
      .join(' '),
    body:
      [command, prepared.access.detail, why, !fitsRow && `Rules: ${listed}`].filter(Boolean).join('\n\n') ||
      undefined,
    diff: await prepared.preview(),
    ...(rules.length > 0 && { rules }),
    choices: [
      { id: 'once', label: 'Yes' },
      ...(rules.length > 0 ? always : []),
      ...(leavesSandbox === undefined ? [{ id: 'turn', label: 'Yes to everything this turn' }] : []),
      ...(command === undefined
        ? []
        : [{ id: 'edit', label: 'Edit the command', input: { initial: command } }]),
      { id: 'no', label: 'No' },
      { id: 'note', label: 'No, and say why', input: { placeholder: 'what to do instead' } },
    ],
  };
}

function actionOf(tool: string, { title, access }: Proposal): string {
  if (access.command !== undefined)
    return `Run this command${access.leavesSandbox === undefined ? '' : ' outside the sandbox'}`;
  const [, server, name] = /^mcp__(.+?)__(.+)$/.exec(tool) ?? [];
  if (server) return `Call ${name} on the MCP server ${server}${access.detail ? '' : `: ${title}`}`;
  return `${ACTIONS.get(tool) ?? `Use ${tool.replaceAll('_', ' ')}:`} ${title}`;
}

function usualReason(tool: string, need: ApprovalNeed | undefined, mode: ApprovalMode): string | undefined {
  if (mode === 'strict') return 'Strict mode asks for everything.';
  switch (need?.kind) {
    case 'command':
      return 'It is not known to only read.';
    case 'consent':
      return 'baton cannot tell all that it does.';
    case 'edit':
      return 'Changes to files need your approval.';
    case 'read':
      return "It is one of baton's own files.";
    case 'tool':
      if (!need.host) return 'No rule allows it yet.';
      if (tool === 'session_ask') return `That starts ${need.host}.`;
      return tool.startsWith('web_') ? 'No rule allows this site yet.' : `Your code goes to ${need.host}.`;
    default:
      return undefined;
  }
}
