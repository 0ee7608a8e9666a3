import * as fs from 'node:fs';
import { basename, dirname, join } from 'node:path';
import type { Database } from 'better-sqlite3';
import { UserError } from '../../system/errors.ts';
import { buildExactIndex, type ExactIndex } from './exact-index.ts';
import { splitAtNul } from './git.ts';
import type { Objects } from './objects.ts';
import { indexFilesOf, type Repository, repositoryOf, ShadowRepository } from './shadow-repository.ts';
import { type BytePath, onDisk, type Version } from './version.ts';

/** About 3,000 files. A smaller repository is copied whole, which is quick and depends on nothing. */
const MIN_INDEX_BYTES = 2 ** 18;
/** How many more files may come to need copies before the index is built again. */
const MAX_DRIFT = 5000;
/** Another session may have just begun to use an index that is being replaced. */
const OLD_INDEX_MS = 60_000;

/** How the workspace differs from an exact index. */
interface GitSurvey {
  index: ExactIndex;
  /** The files of the index that may have changed or gone, each with what it was. */
  dirty: Map<BytePath, { gitMode: string; id: string }>;
  /** What the index does not have. A folder stands for all that is in it. */
  others: BytePath[];
}

const sizeOf = ({ dirty, others }: GitSurvey): number => dirty.size + others.length;

/** In a large repository, leaves the files that are clean to git, which finds changes faster and has their bytes. */
export class CleanFiles {
  readonly #root: BytePath;
  readonly #database: Database;
  readonly #env: NodeJS.ProcessEnv;
  #shadow: ShadowRepository | undefined;

  constructor(root: BytePath, database: Database, env: NodeJS.ProcessEnv) {
    this.#root = root;
    this.#database = database;
    this.#env = env;
  }

  /** The survey for a first snapshot. Nothing where git cannot help, and every file is then copied. */
  begin(checkpoint: () => void): GitSurvey | undefined {
    this.release();
    const repository = repositoryOf(this.#root, this.#env);
    if (!repository) return undefined;
    try {
      const size = indexFilesOf(repository).reduce((sum, file) => sum + fs.statSync(file).size, 0);
      if (size < MIN_INDEX_BYTES) return undefined;
      const shadow = this.#open(repository);
      shadow.holdPacks();
      const survey = this.#reuse(shadow) ?? this.#build(shadow, checkpoint);
      // With no file of the index under it, git would list the workspace as one untracked folder.
      if (Object.keys(survey.index.modes).length > 0) return survey;
    } catch {
      // Git cannot read this repository, unless the failure was an interrupt.
      checkpoint();
    }
    this.release();
    return undefined;
  }

  survey(index: ExactIndex): GitSurvey {
    const shadow = this.#open(index.repository);
    // Git takes a missing index for an empty one.
    if (!fs.existsSync(join(shadow.folder, index.name))) throw new UserError('its snapshot has expired');
    const { top } = index.repository;
    const within = onDisk(this.#root.slice(top.length + 1)).toString();
    const list = (...args: string[]): string[] =>
      splitAtNul(
        shadow.run(index.name, [...args, '-z', ...(within ? ['--', `${within}/`] : [])]).toString('latin1'),
      );

    const dirty: GitSurvey['dirty'] = new Map();
    const fields = list('diff-files', '--raw');
    for (let at = 0; at < fields.length; at += 2) {
      const [gitMode = '', , id = ''] = fields[at]?.slice(1).split(' ') ?? [];
      dirty.set(`${top}/${fields[at + 1]}`, { gitMode, id });
    }
    const others = list('ls-files', '--others', '--directory').map(
      (name) => `${top}/${name.replace(/\/$/, '')}`,
    );
    return { index, dirty, others };
  }

  /** Copies out of git what these dirty files were, so that a later `git gc` cannot take it away. */
  originals(paths: BytePath[], { index, dirty }: GitSurvey, objects: Objects): Map<BytePath, Version> {
    const entries = paths.map((path) => ({ path, gitMode: '', id: '', ...dirty.get(path) }));
    const hashes = new Map<string, string>();
    const ids = [...new Set(entries.map(({ id }) => id))];
    this.#open(index.repository).readBlobs(ids, (id, bytes) => hashes.set(id, objects.save(bytes)));
    return new Map(
      entries.map(({ path, gitMode, id }) => {
        const [mode, hash] = [index.modes[gitMode] ?? 0, hashes.get(id)];
        return [path, hash ? { mode, hash } : { mode, unsaved: id }];
      }),
    );
  }

  release(): void {
    this.#shadow?.release();
    this.#shadow = undefined;
  }

  #open(repository: Repository): ShadowRepository {
    return (this.#shadow ??= new ShadowRepository(`${this.#database.name}-git`, repository, this.#env));
  }

  #reuse({ folder, repository }: ShadowRepository): GitSurvey | undefined {
    const row = this.#database.prepare<[], { body: string; size: number }>('SELECT * FROM exact_index').get();
    if (!row) return undefined;
    const index = JSON.parse(row.body) as ExactIndex;
    const isMoved = JSON.stringify(index.repository) !== JSON.stringify(repository);
    if (isMoved || ![join(folder, index.name), ...index.witnesses].every(fs.existsSync)) return undefined;
    const survey = this.survey(index);
    return sizeOf(survey) > row.size + MAX_DRIFT ? undefined : survey;
  }

  #build(shadow: ShadowRepository, checkpoint: () => void): GitSurvey {
    const survey = this.survey(buildExactIndex(this.#root, shadow, this.#env, checkpoint));
    this.#database
      .prepare('INSERT OR REPLACE INTO exact_index (rowid, body, size) VALUES (1, ?, ?)')
      .run(JSON.stringify(survey.index), sizeOf(survey));
    const isInUse = this.#database.prepare('SELECT 1 FROM pending WHERE instr(body, ?)');
    for (const name of fs.readdirSync(shadow.folder).filter((each) => each.includes('index'))) {
      const file = join(shadow.folder, name);
      if (fs.statSync(file).ctimeMs < Date.now() - OLD_INDEX_MS && !isInUse.get(name)) fs.rmSync(file);
    }
    return survey;
  }
}

/** For each folder of the index, the names in it that a walk must still look at. */
export function namesToVisit(
  { index, dirty, others }: GitSurvey,
  also: BytePath[],
): Map<BytePath, Set<string>> {
  const names = new Map(index.folders.map((folder) => [folder, new Set<string>()]));
  for (const path of [`${index.repository.top}/.git`, ...index.folders, ...dirty.keys(), ...others, ...also])
    names.get(dirname(path))?.add(basename(path));
  return names;
}
