import { realpath } from 'node:fs/promises';
import { dirname } from 'node:path';
import { z } from 'zod';
import type { Plugin } from '../../config/plugins/load.ts';
import { ruleSchema } from '../../protocol/rules.ts';
import { UserError } from '../../system/errors.ts';
import { oneLine } from '../../system/text.ts';
import {
  type DefinitionFile,
  type DefinitionKind,
  type Definitions,
  type DefinitionSources,
  loadDefinitions,
} from '../definitions.ts';
import { nameField, prose, text, toolList, unusedFields } from '../fields.ts';
import type { FrontMatter } from '../front-matter.ts';
import { type Named, namesFor } from '../names.ts';

/** Instructions kept under a name. A custom command is a skill that only the user can call. */
export interface Skill extends Named {
  argumentHint?: string;
  /** The names of its arguments, in order. */
  argumentNames?: string[];
  body: string;
  /** Where its own files are. A command has none. */
  folder?: string;
  forModel: boolean;
  forUser: boolean;
  plugin?: Plugin;
  /** The rules and the model of the turn that calls it. */
  allow: string[];
  deny: string[];
  model?: string;
  /** What its file asks for and baton does not do. */
  unused: string[];
}

const flag = z.stringbool('must be true or false').optional();

const fieldsSchema = z.object({
  name: nameField.optional().catch(undefined),
  description: prose().optional(),
  when_to_use: prose().optional(),
  'argument-hint': prose().optional().catch(undefined),
  arguments: z
    .union([z.array(text), text.transform((names) => names.split(/[\s,]+/))])
    .optional()
    .catch(undefined),
  'disable-model-invocation': flag,
  'user-invocable': flag,
  'allowed-tools': toolList.catch(undefined),
  'disallowed-tools': toolList,
  model: text.optional(),
});

const isRule = (rule: string): boolean => ruleSchema.safeParse(rule).success;

/** It is called by its file or folder, as in Claude Code. A skill also answers to the name that it gives itself. */
function skillOf(file: FrontMatter & DefinitionFile, folder?: string): Skill {
  const { plugin } = file;
  const fields = fieldsSchema.parse(file.fields);
  const body = file.body || fields.description;
  if (!body) throw new UserError('it has no instructions. Write them below the front matter');
  const { 'argument-hint': hint, 'allowed-tools': allow = [], 'disallowed-tools': deny = [] } = fields;
  const stem = z.object({ name: nameField }).parse(file).name;
  const names = folder && fields.name ? [stem, fields.name] : [stem];
  const description = fields.description ?? body.replace(/^#+\s*|\n.*/gs, '');
  const read = Object.entries(fields).flatMap(([key, value]) => (value === undefined ? [] : [key]));
  return {
    ...namesFor(
      names.map((name) => name.replace(/[\s.]+/g, '-')),
      plugin?.name,
    ),
    description: oneLine([description, fields.when_to_use].filter(Boolean).join(' - '), 1536),
    argumentHint: hint && oneLine(hint, 40),
    argumentNames: fields.arguments,
    body,
    folder,
    forModel: folder !== undefined && !fields['disable-model-invocation'],
    forUser: fields['user-invocable'] ?? true,
    plugin,
    allow: allow.filter(isRule),
    deny: deny.filter(isRule),
    model: fields.model === 'inherit' ? undefined : fields.model,
    unused: [
      ...unusedFields(file.fields, read),
      ...([...allow, ...deny].every(isRule) ? [] : ['a tool that is not written as a rule']),
    ],
  };
}

export const SKILLS: DefinitionKind<Skill> = {
  folder: 'skills',
  file: 'SKILL.md',
  inPlugins: 'skills',
  parse: (file) => skillOf(file, dirname(file.path)),
};

export const COMMANDS: DefinitionKind<Skill> = {
  folder: 'commands',
  nested: true,
  inPlugins: 'commands',
  parse: (file) => skillOf(file),
};

/** The skills, with their folders' links resolved, and then the custom commands. Never rejects. */
export async function loadSkills(sources: DefinitionSources): Promise<Omit<Definitions<Skill>, 'outcomes'>> {
  const kinds = await Promise.all([SKILLS, COMMANDS].map((kind) => loadDefinitions(kind, sources)));
  const found = await Promise.all(kinds.flatMap((kind) => kind.found).map(withRealFolder));
  return { found, warnings: kinds.flatMap((kind) => kind.warnings) };
}

async function withRealFolder(skill: Skill): Promise<Skill> {
  const { folder } = skill;
  return folder ? { ...skill, folder: await realpath(folder).catch(() => folder) } : skill;
}
