import { randomUUID } from 'node:crypto';
import type { Message } from '../../protocol/inbox.ts';
import { LEAD, type MailEntry } from '../../protocol/team.ts';
import { agentNamed } from '../../registry/agents.ts';
import type { MemberRecord, TeamRecord } from './record.ts';

/** They come from an MCP server, which not every agent can be given. */
export function hasTeamTools(agent: string | undefined): boolean {
  return agentNamed(agent ?? 'baton')?.driver?.takesMcpServers !== false;
}

export function briefing(team: TeamRecord, { name, agent, worktree }: MemberRecord): string {
  const others = [LEAD, ...team.members.filter((each) => each !== name)].join(', ');
  return [
    `You are ${name}, a member of the team ${team.name}, with ${others}.`,
    team.description,
    hasTeamTools(agent)
      ? `When your work is done or stuck, report to ${LEAD} with team_send_message, ` +
        'then end your turn. The answer that ends it is forwarded too, so do not repeat yourself. ' +
        'Mail wakes you, so never poll or sleep. Do not answer an acknowledgement.'
      : `Your final answer goes to ${LEAD} as your report, so make it complete in itself.`,
    `Mail from ${LEAD} directs your work. You cannot question the user.`,
    worktree &&
      `You work in your own git worktree, ${worktree.root}, on branch ${worktree.branch}. It starts at the lead's last commit, ` +
        'without uncommitted files. Commit your work there before you report; the lead merges it.',
  ]
    .filter(Boolean)
    .join('\n');
}

export function notice(title: string, text: string): Message {
  return { id: randomUUID(), kind: 'notice', when: 'next-step', title, text };
}

export function reminder(): Message {
  return notice(
    'reminded to report',
    `Reminder: you have not reported your result to ${LEAD}. ` +
      `Send it now with team_send_message {"to": "${LEAD}", "body": …}.`,
  );
}

export const LAST_WAKE =
  '\n\n[From baton: further plain answers of this member will not wake you. If you need more, assign it a task.]';

/** `answers` are latest first. */
export function forwarded(name: string, [last, ...earlier]: string[], hasReported: boolean): string {
  const label = hasReported
    ? `${name} is idle and needs no reply. Besides its mail, it said:`
    : `${name} did not report. Its last answer:`;
  const before = earlier.map((answer) => `[Before that:]\n${answer}`);
  return [`[Forwarded by baton: ${label}]`, last ?? '(none)', ...before].join('\n');
}

/** A call that was cut off may have gone through, and the member must not send its message twice. */
export function restarted(last: Pick<MailEntry, 'to' | 'text'> | undefined): Message {
  const sent = last
    ? `The last message of yours that was sent went to ${last.to}: ${last.text}`
    : 'No message of yours has been sent yet.';
  return notice('restarted', `Your process was restarted. Carry on with what is unfinished.\n${sent}`);
}
