import { z } from 'zod';
import type { Plugin } from '../config/plugins/load.ts';
import { slugOf } from './names.ts';

/** They describe a file for people, and ask nothing of the agent that reads it. */
const DESCRIPTIVE = new Set([
  'author',
  'category',
  'compatibility',
  'license',
  'metadata',
  'tags',
  'version',
]);

export const text = z.string('must be text').trim();

/** Text for people to read. To YAML, the usual `[file]` is a list. */
export const prose = (error = 'must be text'): z.ZodType<string> =>
  z.union([text, z.array(text).transform((words) => `[${words.join(', ')}]`)], { error });

export const nameField = text
  .max(128, 'must be up to 128 characters')
  .refine((name) => /[\p{L}\p{N}]/u.test(slugOf(name)), 'must have a letter or a digit');

/** Commas or spaces divide it, except within a rule's brackets. */
const RULE = /[^\s,(]+(?:\((?:[^()]|\([^()]*\))*\))?/g;

export const toolList = z
  .union([z.array(text).transform((rules) => rules.join(',')), text], {
    error: 'must be a list of tool names',
  })
  .transform((list): string[] => list.match(RULE) ?? [])
  .optional();

export function unusedFields(fields: Record<string, unknown>, used: string[]): string[] {
  return Object.keys(fields).filter((key) => !used.includes(key) && !DESCRIPTIVE.has(key));
}

export interface Folders {
  plugin?: Pick<Plugin, 'root' | 'data'>;
  skill?: string;
  project?: string;
}

/** Fills in Claude Code's variables for the folders that are known. */
export function withFolders(template: string, { plugin, skill, project }: Folders): string {
  const values: Record<string, string | undefined> = {
    PLUGIN_ROOT: plugin?.root,
    PLUGIN_DATA: plugin?.data,
    SKILL_DIR: skill,
    PROJECT_DIR: project,
  };
  return template.replace(/\$\{CLAUDE_([A-Z_]+)\}/g, (whole, name: string) => values[name] ?? whole);
}
