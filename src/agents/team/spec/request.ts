import { z } from 'zod';
import type { DefinitionSources } from '../../../extensions/definitions.ts';
import { messageOf, UserError } from '../../../system/errors.ts';
import { findNamedSpec } from './named.ts';
import { fromJson, isBlank, parseSpec, type TeamSpec } from './spec.ts';

const EXAMPLE =
  'For example: team_create {"name": "audit", "members": [{"name": "api", "prompt": "Review src/api."}]}\n' +
  'Or put that object in inline_spec, or give only the teamName of a saved team from team_list.';

export const CREATE_DESCRIPTION =
  'Start and lead a team of agents that share mail and tasks. Members start on their prompts at once. ' +
  'Give {name, members}, or the same as inline_spec, or the teamName of a saved team.';

const TEXT = { type: 'string' };
const FLAG = { type: 'boolean' };

/** The shapes here are advice to the model. `parseSpec` checks them, alike for all three forms. */
export const createSchema = z.object({
  name: z.string().optional(),
  members: z
    .unknown()
    .optional()
    .meta({
      type: 'array',
      items: {
        type: 'object',
        properties: { name: TEXT, prompt: TEXT, agent: TEXT, model: TEXT, worktree: FLAG },
        required: ['name', 'prompt'],
      },
    }),
  description: z.string().optional(),
  inline_spec: z.unknown().optional().meta({ type: 'string', description: 'JSON, or an object' }),
  teamName: z.string().optional(),
  leadSessionId: z.string().optional(),
});
type CreateArguments = z.infer<typeof createSchema>;

interface CreateRequest {
  spec: TeamSpec;
  leadSessionId?: string;
}

/** What a call to `team_create` asks for. Throws a `UserError` that shows how to call it. */
export async function resolveCreate(
  args: CreateArguments,
  sources: DefinitionSources,
): Promise<CreateRequest> {
  const spec = inlineSpecOf(args) ?? (await findNamedSpec(args.teamName ?? '', sources));
  return { spec, leadSessionId: args.leadSessionId?.trim() || undefined };
}

/** The spec that the call itself holds, or nothing if it names a saved one. */
export function inlineSpecOf({
  teamName,
  inline_spec,
  name,
  description,
  members,
}: CreateArguments): TeamSpec | undefined {
  try {
    if (holds(inline_spec) && holds(teamName)) throw new UserError('give teamName or inline_spec, not both');
    if (holds(inline_spec) && holds(members)) throw new UserError('give members or inline_spec, not both');
    if (holds(inline_spec)) return parseSpec(inline_spec);
    // Beside members, teamName can only be meant as the new team's name.
    if (holds(members))
      return parseSpec({ name: holds(name) ? name : teamName, description, members: fromJson(members) });
    if (holds(teamName)) return undefined;
    throw new UserError('give members, inline_spec or teamName');
  } catch (error) {
    throw new UserError(`No team was created: ${messageOf(error)}.\n${EXAMPLE}`);
  }
}

function holds(value: unknown): boolean {
  return typeof value === 'object' && value !== null ? Object.keys(value).length > 0 : !isBlank(value);
}
