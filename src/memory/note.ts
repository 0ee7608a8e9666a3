import { basename } from 'node:path';
import { parseFrontMatter } from '../extensions/front-matter.ts';
import { fieldsOf, stringOf } from '../system/fields.ts';
import { UsageError } from '../system/errors.ts';
import { oneLine } from '../system/text.ts';

export const NOTE_TYPES = ['user', 'feedback', 'project', 'reference'] as const;
export const SCOPES = ['project', 'user'] as const;
export type NoteScope = (typeof SCOPES)[number];

const MAX_NOTE_BYTES = 40_000;
const MAX_FILE_NAME_BYTES = 200;
const MAX_FIELD = 500;
/** Text that YAML and a reader that splits at the first colon both take as it stands. */
const PLAIN = /^(?!(true|false|null)$)\p{L}(?!.*(: |:$| #))/iu;

export interface NoteContent {
  name: string;
  description: string;
  type: (typeof NOTE_TYPES)[number];
  body: string;
}

export interface Note extends NoteContent {
  scope: NoteScope;
  /** Relative to its scope's folder. */
  file: string;
  path: string;
  modifiedAt: number;
}

/** The file that a name stands for, which is always inside the memory folder. */
export function noteFile(name: string): string {
  const stem = name.trim().replace(/\.md$/i, '');
  const refused =
    /\.\.|[\\\p{Cc}]|^memory$/iu.test(stem) ||
    stem.split('/').some((part) => part === '' || part.startsWith('.')) ||
    Buffer.byteLength(stem) > MAX_FILE_NAME_BYTES;
  if (!refused) return `${stem}.md`;
  throw new UsageError(
    `"${oneLine(name, 60)}" cannot name a memory. Use a short file name such as deploy-steps, with no ".." or leading dot, and not MEMORY.`,
  );
}

/** Never rejects: a header that makes no sense is kept as part of the body. */
export async function parseNote(file: string, text: string): Promise<NoteContent> {
  const { fields, body } = await parseFrontMatter(text.trimStart()).catch(() => ({
    fields: {},
    body: text.trim(),
  }));
  // Newer versions of Claude Code put the type under `metadata`.
  const header = { ...fieldsOf(fieldsOf(fields).metadata), ...fields };
  const field = (key: string): string => oneLine(stringOf(fieldsOf(header)[key]) ?? '', MAX_FIELD);
  return {
    name: field('name') || oneLine(basename(file, '.md'), MAX_FIELD),
    description: field('description'),
    type: NOTE_TYPES.find((type) => type === field('type').toLowerCase()) ?? 'user',
    body,
  };
}

export function formatNote({ name, description, type, body }: NoteContent): string {
  if (!body.trim()) throw new UsageError('The memory is empty, so it was not saved. Give it some text.');
  const text = `---\nname: ${scalar(name)}\ndescription: ${scalar(description)}\ntype: ${type}\n---\n\n${body.trim()}\n`;
  const bytes = Buffer.byteLength(text);
  if (bytes <= MAX_NOTE_BYTES) return text;
  throw new UsageError(
    `The memory was not saved: it has ${bytes} bytes, and the limit is ${MAX_NOTE_BYTES}. Shorten it or split it.`,
  );
}

function scalar(value: string): string {
  const line = oneLine(value, MAX_FIELD);
  return PLAIN.test(line) ? line : JSON.stringify(line);
}

/** One line that has what it takes to read the note. */
export function describeNote({ file, type, scope, name, description }: Note): string {
  const kind = scope === 'user' ? `${type}, user scope` : type;
  return `- ${file} (${kind}): ${name}${description && ` — ${description}`}`;
}
