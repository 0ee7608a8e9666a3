import { z } from 'zod';
import type { DefinitionSources } from '../../extensions/definitions.ts';
import { UserError } from '../../system/errors.ts';
import { LEAD } from '../../protocol/team.ts';
import { plural } from '../../system/text.ts';
import type { Access, Tool } from '../../protocol/tool.ts';
import { defineTool } from '../../tools/define-tool.ts';
import type { Catalogue } from '../catalogue.ts';
import type { Leadership } from './leadership.ts';
import { inTeam } from './member-tools.ts';
import { isRunning } from './record.ts';
import { loadNamedSpecs } from './spec/named.ts';
import { CREATE_DESCRIPTION, createSchema, inlineSpecOf, resolveCreate } from './spec/request.ts';
import type { TeamSpec } from './spec/spec.ts';
import { hasTeamTools } from './wording.ts';

export function createTool(
  leadership: Leadership,
  catalogue: Catalogue,
  sources: () => DefinitionSources,
): Tool {
  return defineTool({
    name: 'team_create',
    description: CREATE_DESCRIPTION,
    schema: createSchema,
    effect: 'internal',
    access: (args) => accessOf(inlineSpecOf(args), catalogue),
    async run(args, { signal }) {
      const { spec, leadSessionId } = await resolveCreate(args, sources());
      const { id, name, members } = await leadership.create(spec, catalogue, signal);
      const next = 'They are working. Reports arrive as mail: end your turn to wait for them.';
      const output = { teamRunId: id, teamName: name, leadSessionId, members: [LEAD, ...members], next };
      return { output: JSON.stringify(output), summary: `${name} · ${members.join(', ')}` };
    },
    title: (args, result) => result?.summary ?? describeSpec(inlineSpecOf(args)) ?? args.teamName ?? '',
  });
}

function describeSpec(spec: TeamSpec | undefined): string | undefined {
  const members = spec?.members.map(({ name, agent }) => (agent ? `${name} (${agent})` : name));
  return spec && `${spec.name} · ${members?.join(', ')}`;
}

/** Another vendor gets the code, and a worktree adds a branch. A saved spec, not yet read, may ask for either. */
function accessOf(spec: TeamSpec | undefined, catalogue: Catalogue): Partial<Access> {
  const vendors = new Set(spec?.members.flatMap(({ agent }) => catalogue.vendorOf(agent) ?? []));
  if (vendors.size > 0) return { effect: 'execute', host: [...vendors].join(', ') };
  return !spec || spec.members.some(({ worktree }) => worktree) ? { effect: 'execute' } : {};
}

export function listTool(leadership: Leadership, sources: () => DefinitionSources): Tool {
  return defineTool({
    name: 'team_list',
    description: 'List your running team and the saved ones.',
    schema: z.object({ scope: z.enum(['user', 'project', 'all']).optional() }),
    effect: 'internal',
    async run({ scope = 'all' }) {
      const { found, warnings } = await loadNamedSpecs(sources());
      const running = leadership.team?.record;
      const saved = found
        .filter(({ name }) => name !== running?.name)
        .map((spec) => ({
          name: spec.name,
          scope: spec.scope,
          status: 'not-started',
          memberCount: spec.members.length + 1,
        }));
      const active = running && {
        name: running.name,
        scope: found.find(({ name }) => name === running.name)?.scope ?? 'project',
        status: 'active',
        teamRunId: running.id,
        memberCount: running.members.length + 1,
      };
      const teams = [...(active ? [active] : []), ...saved].filter(
        (team) => scope === 'all' || team.scope === scope,
      );
      return { output: [JSON.stringify(teams), ...warnings].join('\n'), count: teams.length };
    },
    title: (_, result) => (result ? plural(result.count, 'team') : 'teams'),
  });
}

/** The tools with which the lead ends members, and the team. */
export function endingTools(leadership: Leadership): Tool[] {
  return [
    defineTool({
      name: 'team_shutdown_request',
      description: 'Ask a member to finish and shut down.',
      schema: inTeam.extend({ targetMemberName: z.string() }),
      effect: 'internal',
      async run({ teamRunId, targetMemberName }) {
        const team = leadership.require(teamRunId);
        const member = team.named(targetMemberName);
        const { name, agent, shutdown } = member.record;
        const canAnswer = isRunning(member.record) && hasTeamTools(agent) && team.mayMail;
        if (canAnswer && shutdown !== 'requested') {
          const body =
            `Please shut down. Report anything that is left, then call team_approve_shutdown {"memberName": "${name}"}, ` +
            'or team_reject_shutdown with a reason.';
          team.send(name, { from: LEAD, body, summary: 'Please shut down.' });
        }
        if (shutdown !== 'approved') member.save({ shutdown: 'requested' });
        const next = canAnswer
          ? 'Wait for its answer, or stop it now with team_approve_shutdown.'
          : 'It cannot answer, so do not wait. team_approve_shutdown ends it.';
        return {
          output: JSON.stringify({ memberName: name, status: `shutdown_${member.record.shutdown}`, next }),
        };
      },
      title: ({ targetMemberName }) => targetMemberName,
    }),
    defineTool({
      name: 'team_delete',
      description: 'End the team once its members have shut down. force stops them first.',
      schema: inTeam.extend({ force: z.boolean().optional() }),
      effect: 'internal',
      async run({ teamRunId, force }) {
        const team = leadership.require(teamRunId);
        const { id, name } = team.record;
        const running = team.roster.filter(isRunning).map((member) => `${member.name} (${member.state})`);
        if (running.length > 0 && !force)
          throw new UserError(
            `Still running: ${running.join(', ')}. Use team_shutdown_request, or force: true.`,
          );
        const worktrees = await leadership.delete(team);
        return {
          output: JSON.stringify({ teamRunId: id, teamName: name, deleted: true, ...worktrees }),
          name,
        };
      },
      title: (_, result) => result?.name ?? 'team',
    }),
  ];
}
