import { messageOf, UserError } from '../../system/errors.ts';
import { type Fields, parseFields } from '../../system/fields.ts';
import { readText } from '../../system/read-text.ts';
import type { Layer } from '../layers.ts';

/** Where to look for settings. */
export interface ImportContext {
  env: NodeJS.ProcessEnv;
  home: string;
  workspace: string;
  /** The repository's. */
  root?: string;
  trusted: boolean;
  /** Where an administrator's settings are, if not in the usual folder. */
  managed?: string;
}

/** What baton takes from one of another agent's settings files. */
export interface ImportedFile {
  path: string;
  /** Deny and ask rules, which always hold. */
  guards?: Layer;
  /** Allow rules, hooks and MCP servers, which wait for `claude_setup`, and in a project for trust. */
  grants?: Layer;
  /** What the user relies on and does not get. Said at each start. */
  warnings: string[];
  /** What else is left out, for the doctor. */
  skipped: string[];
}

/** `~/.claude.json` grows with every project. */
const MAX_MEGABYTES = 64;

export async function readSettingsText(path: string): Promise<string | undefined> {
  const file = await readText(path, MAX_MEGABYTES * 2 ** 20);
  if (file?.cut) throw new UserError(`${path} is over the limit of ${MAX_MEGABYTES} MB. Shorten it.`);
  if (file?.text.includes('\0')) throw new UserError(`${path} is not UTF-8 text. Save it as UTF-8.`);
  return file?.text;
}

/** The parser's own message is not passed on: it quotes the file, which may hold a key. */
export async function readSettingsJson(path: string): Promise<Fields | undefined> {
  const text = await readSettingsText(path);
  if (text === undefined) return undefined;
  const fields = text.trim() ? parseFields(text) : {};
  if (fields) return fields;
  throw new UserError(
    `${path} is not a valid JSON object. Check its quotes and commas, and remove comments.`,
  );
}

export function unreadable(path: string, error: unknown, lost: string): ImportedFile {
  return { path, warnings: [`${messageOf(error)} Until then its ${lost} do not apply.`], skipped: [] };
}
