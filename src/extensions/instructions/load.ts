import { createReadStream } from 'node:fs';
import { realpath, stat } from 'node:fs/promises';
import { dirname, relative, resolve } from 'node:path';
import { buffer } from 'node:stream/consumers';
import type { Paths } from '../../config/paths.ts';
import { decode, detectEncoding } from '../../system/encoding.ts';
import { codeOf, messageOf } from '../../system/errors.ts';
import { isFolder } from '../../system/folder.ts';
import { expandHome } from '../../system/locate.ts';
import { findRepositoryRoot, foldersDownTo } from '../../system/repository.ts';
import { isWithin } from '../../system/within.ts';
import { importsIn, parseRuleFile } from './markdown.ts';
import { folderFiles, outerFiles, type InstructionFile, userFiles } from './locations.ts';

export interface InstructionSources {
  paths: Paths;
  env: NodeJS.ProcessEnv;
  workspace: string;
  trusted: boolean;
  /** The user's rule against reading a file, if there is one. */
  ruleAgainst?(path: string): Promise<string | undefined>;
}

export interface Instructions {
  path: string;
  text: string;
}

export interface SkippedFile {
  path: string;
  /** A `repeat` loses nothing, so only `baton doctor` names it. */
  kind: 'repeat' | 'untrusted' | 'refused';
  why: string;
}

/** A rule that is held back until the model works on a file that its globs match. */
export interface ScopedRule extends Instructions {
  owner: InstructionFile['owner'];
  base: string;
  globs: string[];
}

const MAX_FILE_BYTES = 32 * 1024;
const MAX_TOTAL_BYTES = 96 * 1024;
/** Claude Code's limit. */
const MAX_IMPORT_DEPTH = 4;
const MAX_FILES = 500;
export const CUT = '[The rest of this file was left out for length. Read the file if you need it.]';

/** Finds one session's instructions, and gives out each text once. Its calls must not overlap. */
export class InstructionLoader {
  readonly skipped: SkippedFile[] = [];
  readonly waiting = new Set<ScopedRule>();
  readonly #sources: InstructionSources;
  readonly #folders = new Set<string>();
  /** The first path by which each file was reached, by where it really is. */
  readonly #files = new Map<string, string>();
  readonly #texts = new Map<string, string>();
  #root: string;

  constructor(sources: InstructionSources) {
    this.#sources = sources;
    this.#root = sources.workspace;
  }

  /** The user's own, then each folder's down to the workspace. */
  async atStart(): Promise<Instructions[]> {
    const { paths, env, workspace } = this.#sources;
    this.#root = findRepositoryRoot(workspace) ?? workspace;
    const outer = foldersDownTo(this.#root, '/').slice(0, -1).flatMap(outerFiles);
    const own = await userFiles(paths, env, workspace);
    return withinTotalLimit(await this.#readAll([...own, ...outer, ...(await this.#filesDownTo(workspace))]));
  }

  /** What has yet to be given for work on this path: its folders' files, and the rules that name it. */
  async forPath(path: string): Promise<Instructions[]> {
    if (!isWithin(this.#root, path)) return [];
    const below = relative(this.#root, (await isFolder(path)) ? path : dirname(path));
    // Instructions inside node_modules are a dependency's, not the project's.
    const folder = resolve(this.#root, below.replace(/(^|\/)node_modules(\/.*)?$/, ''));
    const found = await this.#readAll(await this.#filesDownTo(folder));
    for (const rule of this.waiting) {
      if (!(await appliesTo(rule, path))) continue;
      this.waiting.delete(rule);
      found.push(...(await this.#withImports(rule, rule.owner, 0)));
    }
    return found;
  }

  async #filesDownTo(folder: string): Promise<InstructionFile[]> {
    const fresh = foldersDownTo(folder, this.#root).filter((each) => !this.#folders.has(each));
    for (const each of fresh) this.#folders.add(each);
    return (await Promise.all(fresh.map(folderFiles))).flat();
  }

  async #readAll(files: InstructionFile[], depth = 0): Promise<Instructions[]> {
    const found: Instructions[] = [];
    for (const file of files) {
      const { path, owner, ruleBase: base } = file;
      const source = await this.#read(file, depth);
      if (!source) continue;
      const { text, globs } = base ? await parseRuleFile(source) : { text: source, globs: [] };
      if (base && globs.length > 0) this.waiting.add({ path, text, owner, base, globs });
      else if (text) found.push(...(await this.#withImports({ path, text }, owner, depth)));
    }
    return found;
  }

  async #withImports(
    { path, text }: Instructions,
    owner: InstructionFile['owner'],
    depth: number,
  ): Promise<Instructions[]> {
    const twin = this.#texts.get(text);
    if (twin) this.#skip(path, 'repeat', `it has the same text as ${twin}`);
    else this.#texts.set(text, path);
    // A copy's imports start from another folder, so they may be other files.
    const imports = importsIn(text).map((written) => ({
      owner,
      path: resolve(dirname(path), expandHome(written, this.#sources.paths.home)),
    }));
    return [...(twin ? [] : [{ path, text }]), ...(await this.#readAll(imports, depth + 1))];
  }

  async #read({ path, owner }: InstructionFile, depth: number): Promise<string | undefined> {
    const stats = await stat(path).catch(() => undefined);
    if (!stats?.isFile()) return undefined;
    try {
      const real = await realpath(path);
      const first = this.#files.get(real);
      if (first)
        return first === path ? undefined : this.#skip(path, 'repeat', `it is the same file as ${first}`);
      if (owner === 'project' && !isWithin(await realpath(this.#root), real)) {
        if (depth > 0 && !this.#sources.trusted)
          return this.#skip(
            path,
            'untrusted',
            'it is imported from outside the project, which is not trusted',
          );
        // People link to Markdown that they keep elsewhere, but a cloned project must not link to a key file.
        if (depth === 0 && !real.endsWith('.md'))
          return this.#skip(path, 'refused', 'it links out of the project, to a file that is not Markdown');
      }
      // A rule that keeps the model out of ~/.claude is not meant for the user's own instructions.
      const ruleAgainst = owner === 'project' || depth > 0 ? this.#sources.ruleAgainst : undefined;
      const rule = (await ruleAgainst?.(path)) ?? (await ruleAgainst?.(real));
      if (rule) return this.#skip(path, 'refused', `your rule ${rule} covers it`);
      if (depth > MAX_IMPORT_DEPTH)
        return this.#skip(path, 'refused', `imports go only ${MAX_IMPORT_DEPTH} deep`);
      if (this.#files.size >= MAX_FILES)
        return this.#skip(path, 'refused', `${MAX_FILES} files are the limit`);
      this.#files.set(real, path);
      return (await textOf(path)) ?? this.#skip(path, 'refused', 'it is not text');
    } catch (error) {
      return this.#skip(path, 'refused', `it cannot be read (${codeOf(error) ?? messageOf(error)})`);
    }
  }

  #skip(path: string, kind: SkippedFile['kind'], why: string): undefined {
    if (!this.skipped.some((file) => file.path === path)) this.skipped.push({ path, kind, why });
    return undefined;
  }
}

/** The files outside the project that its instructions import, which wait for trust. */
export async function outsideImports(paths: Paths, workspace: string): Promise<string[]> {
  const loader = new InstructionLoader({ paths, env: {}, workspace, trusted: false });
  await loader.atStart();
  return loader.skipped.filter(({ kind }) => kind === 'untrusted').map(({ path }) => path);
}

/** The last files are the most specific, so they get the room first. */
export function withinTotalLimit(files: Instructions[]): Instructions[] {
  let room = MAX_TOTAL_BYTES;
  return files
    .toReversed()
    .map((file) => {
      const size = Buffer.byteLength(file.text);
      if (size > room) return { path: file.path, text: CUT };
      room -= size;
      return file;
    })
    .toReversed();
}

async function textOf(path: string): Promise<string | undefined> {
  // Past the limit, so that a character which the read splits does not decide the encoding.
  const start = await buffer(createReadStream(path, { end: MAX_FILE_BYTES + 3 }));
  let end = Math.min(start.length, MAX_FILE_BYTES);
  while (!start.includes(0) && end > MAX_FILE_BYTES - 3 && ((start[end] ?? 0) & 0xc0) === 0x80) end--;
  const bytes = start.subarray(0, end);
  const encoding = detectEncoding(bytes);
  const text = encoding && decode(bytes, encoding).replace(/\r\n?/g, '\n').trim();
  return text && start.length > end ? `${text}\n${CUT}` : text;
}

/** As in `.gitignore`: a name with no slash matches at any depth, and a folder covers what is in it. */
async function appliesTo({ base, globs }: ScopedRule, path: string): Promise<boolean> {
  const { default: picomatch } = await import('picomatch');
  const inside = relative(base, path);
  const covers = (written: string): boolean => {
    const bare = written.replace(/\/$/, '');
    const glob = bare.includes('/') ? bare.replace(/^\.?\//, '') : `**/${bare}`;
    // Real folders have names such as `(auth)`, which as a pattern is a group.
    const literal = glob.replace(/[()]/g, '\\$&');
    return literal !== '' && picomatch([literal, `${literal}/**`], { dot: true })(inside);
  };
  const last = globs.findLast((glob) => covers(glob.replace(/^!/, '')));
  return isWithin(base, path) && last !== undefined && !last.startsWith('!');
}
