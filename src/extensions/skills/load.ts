import { realpath } from 'node:fs/promises';
import { dirname } from 'node:path';
import { z } from 'zod';
import { UserError } from '../../system/errors.ts';
import { oneLine } from '../../system/text.ts';
import {
  type DefinitionKind,
  type Definitions,
  type DefinitionSources,
  loadDefinitions,
} from '../definitions.ts';

/** Instructions kept under a name. A custom command is a skill that only the user can call. */
export interface Skill {
  name: string;
  description: string;
  argumentHint?: string;
  body: string;
  /** Where its own files are. A command has none. */
  folder?: string;
  forModel: boolean;
  forUser: boolean;
}

const text = z.string('must be text').trim();
const flag = z.stringbool('must be true or false').optional();
const nameSchema = text
  .toLowerCase()
  .transform((name) => name.replace(/[\s.]+/g, '-'))
  .pipe(z.string().regex(/^\w[\w:-]{0,63}$/, 'must be up to 64 letters, digits and hyphens'));

const fieldsSchema = z.object({
  name: nameSchema,
  description: text.optional(),
  // To YAML, the usual `[file]` is a list.
  'argument-hint': z
    .union([text, z.array(text).transform((words) => `[${words.join(', ')}]`)], 'must be text')
    .optional(),
  'disable-model-invocation': flag,
  'user-invocable': flag,
});

function skillOf(given: Record<string, unknown>, body: string): Skill {
  const fields = fieldsSchema.parse(given);
  if (!body) throw new UserError('it has no instructions. Write them below the front matter');
  const hint = fields['argument-hint'];
  return {
    name: fields.name,
    description: oneLine(fields.description ?? body.replace(/^#+\s*|\n.*/gs, ''), 1024),
    argumentHint: hint && oneLine(hint, 40),
    body,
    forModel: !fields['disable-model-invocation'],
    forUser: fields['user-invocable'] ?? true,
  };
}

export const SKILLS: DefinitionKind<Skill> = {
  folder: 'skills',
  file: 'SKILL.md',
  parse: ({ name, fields, body, path }) => ({ ...skillOf({ name, ...fields }, body), folder: dirname(path) }),
};

export const COMMANDS: DefinitionKind<Skill> = {
  folder: 'commands',
  nested: true,
  parse: ({ name, fields, body }) => ({ ...skillOf({ ...fields, name }, body), forModel: false }),
};

/** The skills, with their folders' links resolved, and then the custom commands. Never rejects. */
export async function loadSkills(sources: DefinitionSources): Promise<Definitions<Skill>> {
  const kinds = await Promise.all([SKILLS, COMMANDS].map((kind) => loadDefinitions(kind, sources)));
  const found = await Promise.all(kinds.flatMap((kind) => kind.found).map(withRealFolder));
  return { found, warnings: kinds.flatMap((kind) => kind.warnings) };
}

async function withRealFolder(skill: Skill): Promise<Skill> {
  const { folder } = skill;
  return folder ? { ...skill, folder: await realpath(folder).catch(() => folder) } : skill;
}
