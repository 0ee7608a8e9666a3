import { z } from 'zod';
import { messageOf, UserError } from '../../../system/errors.ts';
import { oneLine, numbered } from '../../../system/text.ts';
import { kebabCase } from './names.ts';

export interface MemberSpec {
  /** Kebab-case, unique in its team, and never `lead`. */
  name: string;
  prompt: string;
  /** An agent type, or another vendor's agent. */
  agent?: string;
  model?: string;
  worktree: boolean;
}

/** A team as it was asked for. The caller leads it, and is not among the members. */
export interface TeamSpec {
  name: string;
  description?: string;
  members: MemberSpec[];
}

/** A team's own limit is lower. This one keeps a runaway list from being read at all. */
const MAX_LISTED = 256;
const MAX_PROMPT = 100_000;
const MAX_PROBLEMS = 5;
/** Names that mail from or to a member could be mistaken for. */
const RESERVED = ['lead', 'user'];

/** Models fill the arguments that they do not mean with null or an empty string. */
export function isBlank(value: unknown): boolean {
  return value === undefined || value === null || (typeof value === 'string' && value.trim() === '');
}

function optional<Value>(schema: z.ZodType<Value>): z.ZodType<Value | undefined> {
  return z.preprocess((value) => (isBlank(value) ? undefined : value), schema.optional());
}

const text = optional(z.string('must be text').trim().max(MAX_PROMPT, `is over ${MAX_PROMPT} characters`));
const flag = optional(z.union([z.boolean(), z.stringbool()], 'must be true or false'));

/** Also takes the keys of specs that were written for other agents. */
const memberSchema = z.object(
  {
    name: text,
    prompt: text,
    agent: text,
    model: text,
    worktree: flag,
    role: text,
    description: text,
    subagent_type: text,
    worktreePath: text,
    isLead: flag,
  },
  'must be an object with a name and a prompt',
);

const specSchema = z.object(
  {
    name: text,
    description: text,
    leadAgentId: text,
    members: z.array(memberSchema, 'must be a list').max(MAX_LISTED, `has over ${MAX_LISTED} entries`),
  },
  'must be an object with a name and members',
);

/** Reads a spec from an object or JSON text. Throws a `UserError` that names the field at fault. */
export function parseSpec(given: unknown): TeamSpec {
  const parsed = specSchema.safeParse(fromJson(given));
  if (!parsed.success) {
    const problems = parsed.error.issues
      .slice(0, MAX_PROBLEMS)
      .map(({ path, message }) => `${z.core.toDotPath(path) || 'the spec'} ${message}`);
    throw new UserError(problems.join('; '));
  }
  const { name = '', description, leadAgentId, members: listed } = parsed.data;
  const taken = new Set(RESERVED);
  const members = listed.flatMap((member, index): MemberSpec[] => {
    const agent = member.agent ?? member.subagent_type;
    const prompt = member.prompt ?? [member.role, member.description].filter(Boolean).join('\n\n');
    const wanted = kebabCase(member.name ?? '') || kebabCase(agent ?? '') || 'member';
    if (member.isLead || (leadAgentId && member.name === leadAgentId) || (wanted === 'lead' && !prompt))
      return [];
    if (!prompt) throw new UserError(`members[${index}].prompt must say what ${wanted} is to do`);
    const unique = numbered(wanted, taken);
    taken.add(unique);
    const worktree = member.worktree ?? member.worktreePath !== undefined;
    return [{ name: unique, prompt, agent, model: member.model, worktree }];
  });
  if (members.length === 0) throw new UserError('members must list at least one member besides the lead');
  return { name: kebabCase(name) || 'team', description, members };
}

/** Small models send nested arguments as JSON text. */
export function fromJson(given: unknown): unknown {
  if (typeof given !== 'string') return given;
  try {
    return JSON.parse(given);
  } catch (error) {
    throw new UserError(`the spec is not valid JSON (${oneLine(messageOf(error), 200)})`);
  }
}
