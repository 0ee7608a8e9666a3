import { LEAD, type TeamMember, type TeamSnapshot } from '../../protocol/team.ts';
import type { Member } from './member.ts';
import { describeTask } from './tasks/task.ts';
import type { Team } from './team.ts';

const RECAP_TASKS = 50;

export function snapshotOf(team: Team): TeamSnapshot {
  const { record, limits, mail } = team;
  const members = [...team.members.values()];
  const most = (use: (member: Member) => number): number => Math.max(0, ...members.map(use));
  return {
    id: record.id,
    name: record.name,
    members: members.map((member) => rowOf(member, team)),
    ...team.board.snapshot(),
    mail: team.log.latest(),
    limits: {
      members: { used: members.length + 1, max: limits.members },
      messages: { used: mail.sent, max: limits.messages },
      turns: { used: most((member) => member.record.turns), max: limits.turns },
      minutes: { used: most((member) => Math.floor(member.workedMs / 60_000)), max: limits.minutes },
    },
  };
}

function rowOf({ record, child }: Member, team: Team): TeamMember {
  const { name, workId, state, note, turns, tokens, worktree } = record;
  const work = team.host.work.list().find(({ id }) => id === workId);
  const isBusy = state === 'working' || child.isTakenOver;
  return {
    name,
    workId,
    agent: child.ref.agent ?? 'baton',
    state: state === 'working' && work?.activity === 'starting' ? 'starting' : state,
    activity: isBusy ? work?.activity : note,
    unread: team.mail.unread(name).length,
    startedAt: work?.startedAt ?? Date.now(),
    endedAt: work?.endedAt,
    turns,
    tokens,
    branch: worktree?.branch,
    worktree: work?.worktree,
  };
}

/** What `team_status` shows. */
export function teamStatusOf(team: Team): object {
  const { id, name, members, progress, limits } = snapshotOf(team);
  return {
    teamRunId: id,
    teamName: name,
    members: [
      { name: LEAD, unread: team.mail.unread(LEAD).length },
      ...members.map(({ workId: _workId, startedAt: _startedAt, endedAt: _endedAt, ...row }) => ({
        ...row,
        shutdown: team.named(row.name).record.shutdown,
      })),
    ],
    tasks: progress,
    limits,
  };
}

/** What the lead must still know after a summary. */
export function recapOf(team: Team): string {
  const open = team.board.unfinished();
  return [
    `## Team ${team.record.name}, which you lead (teamRunId ${team.record.id})`,
    ...team.roster.map(({ name, agent, state }) => `- ${name} (${agent}, ${state})`),
    open.length > 0 ? 'Unfinished tasks:' : 'No task is unfinished.',
    ...open.slice(0, RECAP_TASKS).map(describeTask),
    ...(open.length > RECAP_TASKS ? ['team_task_list shows the rest.'] : []),
  ].join('\n');
}
