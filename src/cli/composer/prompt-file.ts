import { appendFile, mkdir, readFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { fieldsOf, parseJson } from '../../system/fields.ts';
import { writePrivateFile } from '../../system/private-file.ts';

const MAX_PROMPTS = 1000;
const MAX_PROMPT_LENGTH = 100_000;
const MAX_FILE_LENGTH = 1_000_000;

interface SavedPrompt {
  folder: string;
  text: string;
}

/** One line for each, so that several batons can add to the file at once. */
export async function savePrompt(file: string, entry: SavedPrompt): Promise<void> {
  if (entry.text.length > MAX_PROMPT_LENGTH) return;
  await mkdir(dirname(file), { recursive: true, mode: 0o700 });
  // The line feed comes first, so that a torn line cannot take this one with it.
  await appendFile(file, `\n${JSON.stringify(entry)}`, { mode: 0o600 });
}

/** Also cuts the file back, once it holds twice what is kept. */
export async function loadPrompts(file: string, folder: string): Promise<string[]> {
  const content = await readFile(file, 'utf8').catch(() => '');
  const lines = content.split('\n');
  let length = 0;
  const kept = lines
    .slice(-MAX_PROMPTS)
    .reverse()
    .filter((line) => (length += line.length) <= MAX_FILE_LENGTH);
  if (lines.length > 2 * MAX_PROMPTS || content.length > 2 * MAX_FILE_LENGTH)
    await writePrivateFile(file, kept.toReversed().join('\n'));
  return kept
    .flatMap(parse)
    .sort((a, b) => Number(b.folder === folder) - Number(a.folder === folder))
    .map(({ text }) => text);
}

function parse(line: string): SavedPrompt[] {
  const { folder, text } = fieldsOf(parseJson(line));
  return typeof folder === 'string' && typeof text === 'string' ? [{ folder, text }] : [];
}
