import { readdir, readFile, rm, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { writePrivateFile } from '../system/private-file.ts';
import { codeOf, messageOf, UsageError, UserError } from '../system/errors.ts';
import { decode, detectEncoding, encode, type Encoding } from '../system/encoding.ts';
import { INDEX_FILE, withEntry, withoutEntry } from './index-file.ts';
import { formatNote, type Note, type NoteContent, noteFile, parseNote, type NoteScope } from './note.ts';
import { whileLocked } from '../store/session-lock.ts';

const BUSY = 'Another baton is still writing memory, so nothing was changed. Try again.';

const MAX_FILE_BYTES = 4_000_000;
const MAX_DEPTH = 8;
const READ_AT_ONCE = 32;

export interface NoteListing {
  notes: Note[];
  /** Why some files were left out. */
  problems: string[];
}

/** One scope's notes and their index. */
export class MemoryFolder {
  readonly scope: NoteScope;
  readonly path: string;
  readonly #lockFile: string;
  /** Recall lists every note each turn, so a file is parsed again only once it has changed. */
  readonly #parsed = new Map<string, { stamp: string; note: Note }>();

  constructor(scope: NoteScope, path: string, lockFile: string) {
    this.scope = scope;
    this.path = path;
    this.#lockFile = lockFile;
  }

  async index(): Promise<string> {
    return (await readDecoded(join(this.path, INDEX_FILE)))?.text ?? '';
  }

  async list(): Promise<NoteListing> {
    const files = (await this.#files('', MAX_DEPTH)).toSorted();
    const problems: string[] = [];
    const notes: (Note | undefined)[] = [];
    const load = (file: string): Promise<Note | undefined> =>
      this.#load(file).catch((error: unknown) => void problems.push(messageOf(error)));
    for (let at = 0; at < files.length; at += READ_AT_ONCE) {
      notes.push(...(await Promise.all(files.slice(at, at + READ_AT_ONCE).map(load))));
    }
    return { notes: notes.filter((note) => note !== undefined), problems };
  }

  async read(name: string): Promise<Note | undefined> {
    return this.#load(noteFile(name));
  }

  /** Resolves to the note's path. */
  async save(name: string, content: NoteContent): Promise<string> {
    const file = noteFile(name);
    const path = join(this.path, file);
    const text = formatNote(content);
    if (file.includes('/') && !(await this.#load(file))) {
      throw new UsageError(`A new memory cannot go in a subfolder. Leave the "/" out of ${file}.`);
    }
    await this.#change(
      (index) => withEntry(index, file, content),
      () => writePrivateFile(path, text, { keepMode: true }),
    );
    return path;
  }

  /** Brings a note's line up to date after an editor changed it. */
  async reindex(note: Note): Promise<void> {
    await this.#change((index) => withEntry(index, note.file, note));
  }

  async delete({ file, path }: Note): Promise<void> {
    await this.#change(
      (index) => withoutEntry(index, file),
      () => rm(path, { force: true }).catch((error: unknown) => fail('delete', path, error)),
    );
  }

  #change(edit: (index: string) => string, write?: () => Promise<void>): Promise<void> {
    const path = join(this.path, INDEX_FILE);
    return whileLocked(this.#lockFile, BUSY, async () => {
      await write?.();
      // Read last, to leave the least time for Claude Code, which takes no lock, to write in between.
      const old = await readDecoded(path);
      const text = edit(old?.text ?? '');
      if (text !== (old?.text ?? ''))
        await writePrivateFile(path, old ? encodeIndex(text, old.encoding) : text, { keepMode: true });
    });
  }

  async #files(under: string, depth: number): Promise<string[]> {
    const path = join(this.path, under);
    const entries = await readdir(path, { withFileTypes: true }).catch(unlessMissing(path));
    const found = (entries ?? []).map(async (entry) => {
      const file = join(under, entry.name);
      if (entry.name.startsWith('.') || file.toLowerCase() === INDEX_FILE.toLowerCase()) return [];
      if (entry.isDirectory()) return depth > 0 ? this.#files(file, depth - 1) : [];
      return file.endsWith('.md') ? [file] : [];
    });
    return (await Promise.all(found)).flat();
  }

  async #load(file: string): Promise<Note | undefined> {
    const path = join(this.path, file);
    const stats = await stat(path).catch(unlessMissing(path));
    if (!stats) return undefined;
    const stamp = `${stats.ino} ${stats.size} ${stats.ctimeMs}`;
    const known = this.#parsed.get(file);
    if (known?.stamp === stamp) return known.note;
    const read = await readDecoded(path);
    if (!read) return undefined;
    const content = await parseNote(file, read.text);
    const note = { ...content, scope: this.scope, file, path, modifiedAt: stats.mtimeMs };
    this.#parsed.set(file, { stamp, note });
    return note;
  }
}

async function readDecoded(path: string): Promise<{ text: string; encoding: Encoding } | undefined> {
  const stats = await stat(path).catch(unlessMissing(path));
  if (!stats?.isFile()) return undefined;
  if (stats.size > MAX_FILE_BYTES) throw new UserError(`${path} is over 4 MB. Shorten it, or move it away.`);
  const bytes = await readFile(path).catch(unlessMissing(path));
  if (!bytes) return undefined;
  const encoding = detectEncoding(bytes);
  if (!encoding) throw new UserError(`${path} is not text. Save it as UTF-8, or move it away.`);
  return { text: decode(bytes, encoding), encoding };
}

/** An index that a Windows editor saved stays in its code page, where the dash is byte 97. */
function encodeIndex(text: string, encoding: Encoding): Buffer {
  if (encoding.charset !== 'latin1') return encode(text, encoding);
  return encode(text.replaceAll('—', '\u0097').replace(/[\u0100-\u{10ffff}]/gu, '?'), encoding);
}

function unlessMissing(path: string): (error: unknown) => undefined {
  return (error) => (codeOf(error) === 'ENOENT' ? undefined : fail('read', path, error));
}

function fail(action: string, path: string, error: unknown): never {
  throw new UserError(
    `Cannot ${action} ${path} (${codeOf(error) ?? messageOf(error)}). Check the path and its permissions.`,
  );
}
