import { z } from 'zod';
import { UserError } from '../../system/errors.ts';
import { LEAD } from '../../protocol/team.ts';
import { oneLine } from '../../system/text.ts';
import type { Tool } from '../../protocol/tool.ts';
import { defineTool } from '../../tools/define-tool.ts';
import type { Member } from './member.ts';
import { teamStatusOf } from './overview.ts';
import { taskTools } from './tasks/tools.ts';
import type { Team } from './team.ts';

/** The caller's team and its name there. Throws a `UserError` if `teamRunId` names any other team. */
export type TeamAccess = (teamRunId: string | undefined) => { team: Team; caller: string };

export const inTeam = z.object({ teamRunId: z.string().optional() });

const sendSchema = inTeam.extend({
  to: z.string().trim().describe('A name, or * for everyone'),
  body: z.string().regex(/\S/, 'must say something'),
  kind: z.enum(['message', 'announcement']).optional(),
  summary: z.string().optional(),
  correlationId: z.string().optional(),
  references: z.array(z.object({ path: z.string(), description: z.string().optional() })).optional(),
});

/** The tools that every participant has, and that run in the lead's process. */
export function memberTools(access: TeamAccess): Tool[] {
  const send = defineTool({
    name: 'team_send_message',
    description: 'Send mail to a teammate, who wakes if idle. A reply arrives by itself.',
    schema: sendSchema,
    effect: 'internal',
    async run(args) {
      const { team, caller } = access(args.teamRunId);
      const copies = team.send(args.to, { from: caller, body: bodyOf(args), summary: args.summary });
      const deliveredTo = copies.map(({ to }) => to);
      const waits = deliveredTo.some((name) => team.members.get(name)?.record.state === 'failed');
      const note = waits ? 'It has failed, and reads this only if the lead restarts it.' : undefined;
      const team_say = {
        delivered: true,
        recipient_count: copies.length,
        includes_leader: deliveredTo.includes(LEAD),
        reports_to_leader: deliveredTo.includes(LEAD),
        broadcast: args.to === '*',
      };
      const output = JSON.stringify({ messageId: copies[0]?.id, deliveredTo, note, team_say });
      return { output, metadata: { team_say } };
    },
    title: ({ to, summary, body }) => `→ ${to === '*' ? 'everyone' : to} · ${oneLine(summary || body)}`,
  });

  const status = defineTool({
    name: 'team_status',
    description: "The team's members, task progress and limits. Do not poll.",
    schema: inTeam,
    effect: 'internal',
    async run({ teamRunId }) {
      const { team } = access(teamRunId);
      return { output: JSON.stringify(teamStatusOf(team)), name: team.record.name };
    },
    title: (_, result) => result?.name ?? 'team',
  });

  const tasks = taskTools((teamRunId) => {
    const { team, caller } = access(teamRunId);
    return { board: team.board, caller };
  });
  return [send, status, ...tasks];
}

/** The answers to a shutdown request, which its target or the lead may give. */
export function shutdownAnswerTools(access: TeamAccess): Tool[] {
  const byName = inTeam.extend({ memberName: z.string() });

  function asked({
    teamRunId,
    memberName,
  }: z.infer<typeof byName>): ReturnType<TeamAccess> & { member: Member } {
    const { team, caller } = access(teamRunId);
    const member = team.named(memberName);
    const { name, shutdown } = member.record;
    if (caller !== LEAD && caller !== name)
      throw new UserError(`Only ${name} or the lead can answer for ${name}.`);
    if (!shutdown)
      throw new UserError(`${name} has not been asked to shut down. team_shutdown_request asks.`);
    return { team, caller, member };
  }

  return [
    defineTool({
      name: 'team_approve_shutdown',
      description: 'Approve a requested shutdown, which stops that member at once.',
      schema: byName,
      effect: 'internal',
      async run(args) {
        const { caller, member } = asked(args);
        member.save({ shutdown: 'approved' });
        await member.stop('shut down', { tellLead: caller !== LEAD });
        return { output: JSON.stringify({ memberName: member.record.name, status: 'shutdown_approved' }) };
      },
      title: ({ memberName }) => memberName,
    }),
    defineTool({
      name: 'team_reject_shutdown',
      description: 'Refuse a requested shutdown.',
      schema: byName.extend({ reason: z.string().trim().min(1).max(4000) }),
      effect: 'internal',
      async run(args) {
        const { team, caller, member } = asked(args);
        const { name, shutdown } = member.record;
        if (shutdown === 'approved') throw new UserError(`${name} has already shut down.`);
        if (shutdown === 'requested') {
          const body = `The shutdown of ${name} is rejected: ${args.reason}`;
          team.send(caller === LEAD ? name : LEAD, { from: caller, body });
          member.save({ shutdown: 'rejected' });
        }
        return { output: JSON.stringify({ memberName: name, status: 'shutdown_rejected' }) };
      },
      title: ({ memberName, reason }) => `${memberName} · ${reason}`,
    }),
  ];
}

function bodyOf({ body, references = [], correlationId }: z.infer<typeof sendSchema>): string {
  const listed = references.map(
    ({ path, description }) => `See ${path}${description ? `: ${description}` : ''}`,
  );
  return [body, ...listed, correlationId && `correlationId: ${correlationId}`].filter(Boolean).join('\n');
}
