import type { TeamMember } from '../../protocol/team.ts';
import type { Work } from '../../protocol/work.ts';
import type { State } from './store.ts';

export function isBusy({ state }: TeamMember): boolean {
  return state === 'starting' || state === 'working';
}

/** An idle member counts, since mail can still wake it. */
export function isAlive(member: TeamMember): boolean {
  return isBusy(member) || member.state === 'idle';
}

export function memberOf({ team }: State, workId: string): TeamMember | undefined {
  return team?.members.find((member) => member.workId === workId);
}

/** A member as the panel's keys see it: something to watch, message, stop or take over. */
export function asWork(member: TeamMember): Work {
  const { workId, name, startedAt } = member;
  return { id: workId, kind: 'agent', title: name, state: isBusy(member) ? 'running' : 'done', startedAt };
}
