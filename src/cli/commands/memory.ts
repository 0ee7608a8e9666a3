import { basename } from 'node:path';
import { openSettings } from '../../config/live-settings.ts';
import { locatePaths } from '../../config/paths.ts';
import { type Memory, openMemory } from '../../memory/memory.ts';
import { type NoteContent, noteFile, type NoteScope } from '../../memory/note.ts';
import { UsageError, UserError } from '../../system/errors.ts';
import { inert, oneLine, plural, inertJson } from '../../system/text.ts';
import { runEditor } from '../../system/editor.ts';
import { withPipedInput } from '../headless/prompt.ts';

interface MemoryFlags {
  scope?: NoteScope;
  json?: boolean;
}

interface MemoryAddFlags extends MemoryFlags, Pick<NoteContent, 'type'> {
  name?: string;
  description?: string;
  force?: boolean;
}

export async function list({ scope, json }: MemoryFlags): Promise<void> {
  const memory = await open();
  const { notes, problems } = await memory.list(scope);
  for (const problem of problems) warn(problem);
  if (json) return print(inertJson(notes, 2));
  if (notes.length === 0) return print('No memories yet. Add one with: baton memory add <file> <text>');
  const width = Math.min(32, Math.max(...notes.map(({ file }) => file.length)));
  const room = Math.max(20, (process.stdout.columns || 200) - width - 16);
  for (const folder of Object.values(memory.folders)) {
    const own = notes.filter((note) => note.scope === folder.scope);
    if (own.length > 0) print(`${plural(own.length, 'memory', 'memories')} in ${folder.path}`);
    for (const { file, type, description, body } of own) {
      print(`  ${file.padEnd(width)}  ${type.padEnd(9)}  ${oneLine(description || body, room)}`);
    }
  }
}

export async function show(file: string, { scope, json }: MemoryFlags): Promise<void> {
  const note = await (await open()).find(file, scope);
  if (json) return print(inertJson(note, 2));
  print(
    [...new Set([`${note.type}: ${note.name}`, note.description, note.body])].filter(Boolean).join('\n\n'),
  );
}

export async function add(file: string, text: string, flags: MemoryAddFlags): Promise<void> {
  const folder = (await open()).folders[flags.scope ?? 'project'];
  if (!flags.force && (await folder.read(file))) {
    throw new UsageError(`${noteFile(file)} exists. Change it with baton memory edit, or add --force.`);
  }
  const body = text || (await withPipedInput('', warn));
  const { type, name = basename(noteFile(file), '.md'), description = oneLine(body, 120) } = flags;
  print(`Saved ${await folder.save(file, { name, description, type, body })}`);
}

export async function edit(file: string, { scope }: MemoryFlags): Promise<void> {
  const memory = await open();
  const note = await memory.find(file, scope);
  const { editor, code } = await runEditor(note.path, process.env);
  if (code !== 0) throw new UserError(`The editor (${editor}) failed. Set EDITOR to one that is installed.`);
  const edited = await memory.find(file, note.scope);
  if (edited === note) return print(`${note.file} is unchanged.`);
  await memory.folders[note.scope].reindex(edited);
  print(`Saved ${note.path}`);
}

export async function remove(file: string, { scope }: MemoryFlags): Promise<void> {
  print(`Deleted ${(await (await open()).delete(file, scope)).path}`);
}

async function open(): Promise<Memory> {
  const place = { env: process.env, paths: locatePaths(process.env), workspace: process.cwd() };
  const { memory, withheld } = (await openSettings({ ...place, flags: {} })).settings;
  if (!memory) throw new UserError('Memory is off. Remove "memory: false" from your settings to use it.');
  if (withheld?.keys.includes('memory_dir')) {
    warn(`Ignored memory_dir in ${withheld.path}: this folder is not trusted.`);
  }
  return openMemory({ ...place, ...memory });
}

function print(text: string): void {
  process.stdout.write(`${inert(text)}\n`);
}

function warn(text: string): void {
  process.stderr.write(`${inert(text)}\n`);
}
