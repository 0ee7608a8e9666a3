import * as fs from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { askRepository, git } from './git.ts';
import { type BytePath, onDisk } from './version.ts';

/** Outranks every `.gitattributes`, so that git compares bytes as they are. */
const NO_CONVERSION = '* -text -eol -filter -ident !working-tree-encoding\n';
const BLOBS_AT_ONCE = 200;

/** Where the user's repository keeps things. */
export interface Repository {
  top: BytePath;
  index: string;
  objects: string;
  format: string;
}

export function repositoryOf(root: BytePath, env: NodeJS.ProcessEnv): Repository | undefined {
  const asked = '--show-toplevel --git-path index --git-path objects --show-object-format'.split(' ');
  const lines = askRepository(root, ['rev-parse', '--path-format=absolute', ...asked], env).split('\n');
  const [top = '', index = '', objects = '', format = ''] = lines;
  if (lines.length !== 5 || !`${root}/`.startsWith(`${top}/`)) return undefined;
  return { top, index: onDisk(index).toString(), objects: onDisk(objects).toString(), format };
}

/** The index, and the files that hold the rest of it if it is split. */
export function indexFilesOf({ index }: Repository): string[] {
  const isPart = (name: string): boolean => name === basename(index) || name.startsWith('sharedindex.');
  return fs
    .readdirSync(dirname(index))
    .filter(isPart)
    .map((name) => join(dirname(index), name));
}

/** The pack files of a repository, each with its index. */
export function packsOf({ objects }: Repository): string[] {
  const folder = join(objects, 'pack');
  const names = fs.existsSync(folder) ? fs.readdirSync(folder) : [];
  return names.filter((name) => /^[^.].*\.(pack|idx)$/.test(name)).map((name) => join(folder, name));
}

/**
 * A git folder of baton's own, over the user's files and objects. It has none of their settings, so git starts no
 * program for it, and whatever git writes lands here.
 */
export class ShadowRepository {
  readonly folder: string;
  readonly repository: Repository;
  readonly #path: string | undefined;
  readonly #held = new Map<string, number>();

  constructor(folder: string, repository: Repository, { PATH }: NodeJS.ProcessEnv) {
    this.folder = folder;
    this.repository = repository;
    this.#path = PATH;
  }

  create(): void {
    const { objects, format } = this.repository;
    for (const name of ['refs', 'info', 'objects/info'])
      fs.mkdirSync(join(this.folder, name), { recursive: true, mode: 0o700 });
    for (const [name, text] of Object.entries({
      HEAD: 'ref: refs/heads/none\n',
      config: `[core]\nrepositoryformatversion = 1\n[extensions]\nobjectformat = ${format}\n`,
      'info/attributes': NO_CONVERSION,
      'objects/info/alternates': `${objects}\n`,
    }))
      fs.writeFileSync(join(this.folder, name), text);
  }

  run(index: string, args: string[], input?: string): Buffer {
    const { top } = this.repository;
    const env = {
      PATH: this.#path,
      GIT_CONFIG_NOSYSTEM: '1',
      GIT_LITERAL_PATHSPECS: '1',
      GIT_DIR: this.folder,
      GIT_WORK_TREE: onDisk(top).toString(),
      GIT_INDEX_FILE: join(this.folder, index),
    };
    return git(top, args, env, input);
  }

  /** Keeps the packs open until `release`, so that they outlast a command that prunes or deletes them. */
  holdPacks(): void {
    this.release();
    for (const file of packsOf(this.repository)) this.#held.set(file, fs.openSync(file, 'r'));
  }

  release(): void {
    for (const descriptor of this.#held.values()) fs.closeSync(descriptor);
    this.#held.clear();
  }

  /** Hands over each blob that can still be had. */
  readBlobs(ids: string[], take: (id: string, bytes: Buffer) => void): void {
    const missing = this.#read(ids, take);
    if (missing.length === 0) return;
    const rescued = join(this.folder, 'objects/pack');
    try {
      fs.mkdirSync(rescued, { recursive: true });
      for (const [file, descriptor] of this.#held)
        if (!fs.existsSync(file)) fs.copyFileSync(`/dev/fd/${descriptor}`, join(rescued, basename(file)));
      this.#read(missing, take);
    } finally {
      fs.rmSync(rescued, { recursive: true, force: true });
    }
  }

  /** Returns the ids that git does not have. */
  #read(ids: string[], take: (id: string, bytes: Buffer) => void): string[] {
    const missing: string[] = [];
    for (let start = 0; start < ids.length; start += BLOBS_AT_ONCE) {
      const some = ids.slice(start, start + BLOBS_AT_ONCE);
      let output = this.run('none', ['cat-file', '--batch=%(objectsize)', '--buffer'], some.join('\n'));
      for (const id of some) {
        const from = output.indexOf('\n') + 1;
        const size = Number(output.toString('latin1', 0, from));
        if (Number.isNaN(size)) missing.push(id);
        else take(id, output.subarray(from, from + size));
        output = output.subarray(Number.isNaN(size) ? from : from + size + 1);
      }
    }
    return missing;
  }
}
