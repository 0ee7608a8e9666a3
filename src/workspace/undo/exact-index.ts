import { randomUUID } from 'node:crypto';
import * as fs from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { git, userEnvironment } from './git.ts';
import { MAX_FILE_BYTES, SETTLED_MS, statOf } from './objects.ts';
import { indexFilesOf, packsOf, type Repository, type ShadowRepository } from './shadow-repository.ts';
import { type BytePath, onDisk } from './version.ts';

/** Loose objects cannot be held open as packs are, so their files are copied unless there are more than this. */
const FEW_LOOSE = 5000;
const LISTING_BYTES_AT_ONCE = 2 ** 20;
/** A filter or an encoding can change bytes and keep their number. Other conversions show in the size. */
const UNFILTERED = ':(attr:!filter !working-tree-encoding)';

/** A copy of git's index, cut down to the files whose blobs have exactly their bytes. It never changes. */
export interface ExactIndex {
  /** Its file in the shadow repository. */
  name: string;
  repository: Repository;
  /** What the files have on disk, for each mode that git gives them. */
  modes: Record<string, number>;
  /** The folders that hold them. */
  folders: BytePath[];
  /** Files of the object store. Once one has gone, so may some of the blobs. */
  witnesses: string[];
}

/** Checks every tracked file under `root` against its blob, without reading either. */
export function buildExactIndex(
  root: BytePath,
  shadow: ShadowRepository,
  env: NodeJS.ProcessEnv,
  checkpoint: () => void,
): ExactIndex {
  const { repository } = shadow;
  const { top } = repository;
  const name = `index-${randomUUID()}`;
  const witnesses = packsOf(repository);
  const loose = looseObjects(repository);
  const [sample] = loose;
  if (sample && loose.size > FEW_LOOSE) {
    witnesses.push(join(repository.objects, sample.slice(0, 2), sample.slice(2)));
    loose.clear();
  }
  shadow.create();
  copyIndex(shadow, name);

  const askFiltered = ['ls-files', '-z', '--', '.', UNFILTERED.replace('(', '(exclude,')];
  const filtered = new Set(git(top, askFiltered, userEnvironment(env)).toString('latin1').split('\0'));
  const within = onDisk(root.slice(top.length + 1)).toString() || '.';
  const settled = Date.now() - SETTLED_MS;
  const modes: ExactIndex['modes'] = {};
  const folders = new Set([root]);
  const inexact: string[] = [];

  for (const entries of entriesOf(shadow.run(name, ['ls-files', '-z', '--stage', '-v', '--', within]))) {
    checkpoint();
    const ids = entries.map(({ id }) => id).join('\n');
    const sizes = shadow.run(name, ['cat-file', '--batch-check=%(objectsize)', '--buffer'], ids);
    const blobSizes = sizes.toString().split('\n');
    const candidates = entries.flatMap(({ tag, gitMode, id, file }, at) => {
      // Any other tag is a conflict, or a file that git has been told not to look at. The walk needs the rules.
      const isPlain = tag === 'H' && !loose.has(id) && !filtered.has(file) && basename(file) !== '.gitignore';
      const stats = isPlain ? statOf(`${top}/${file}`) : undefined;
      const isWhole = stats?.size === Number(blobSizes[at]) && stats.size <= MAX_FILE_BYTES;
      if (isWhole && !stats.isDirectory() && stats.ctimeMs < settled)
        return { file, gitMode, mode: stats.mode };
      inexact.push(file);
      return [];
    });
    for (const { file, gitMode, mode } of candidates) {
      modes[gitMode] ??= commonest(candidates.flatMap((each) => (each.gitMode === gitMode ? each.mode : [])));
      if (mode !== modes[gitMode]) inexact.push(file);
      else
        for (let path = dirname(`${top}/${file}`); !folders.has(path); path = dirname(path))
          folders.add(path);
    }
  }

  // From the end, so that git has the fewest entries to move up.
  const removed = inexact.reverse().map((file) => `${file}\0`);
  const update = ['update-index', '--no-split-index', '--force-remove', '-z', '--stdin'];
  shadow.run(name, update, removed.join(''));
  return { name, repository, modes, folders: [...folders], witnesses };
}

function copyIndex({ folder, repository }: ShadowRepository, name: string): void {
  const { index } = repository;
  // Git reads the content of files that are no older than the index, so the copy must not look newer.
  const written = Math.floor(fs.statSync(index).mtimeMs / 1000);
  for (const file of indexFilesOf(repository))
    fs.copyFileSync(file, join(folder, file === index ? name : basename(file)));
  fs.utimesSync(join(folder, name), written, written);
}

function looseObjects({ objects }: Repository): Set<string> {
  const ids = new Set<string>();
  for (const prefix of fs.readdirSync(objects).filter((name) => name.length === 2)) {
    for (const rest of fs.readdirSync(join(objects, prefix))) ids.add(prefix + rest);
    if (ids.size > FEW_LOOSE) break;
  }
  return ids;
}

/** The lines of `git ls-files -z --stage -v`, some at a time, to keep memory low. */
function* entriesOf(listing: Buffer): Generator<Record<'tag' | 'gitMode' | 'id' | 'file', string>[]> {
  for (let start = 0, end = 0; start < listing.length; start = end + 1) {
    end = listing.lastIndexOf(0, start + LISTING_BYTES_AT_ONCE);
    const lines = listing.toString('latin1', start, end).split('\0');
    yield lines.map((line) => {
      const [tag = '', gitMode = '', id = ''] = line.split(' ', 3);
      return { tag, gitMode, id, file: line.slice(line.indexOf('\t') + 1) };
    });
  }
}

function commonest(values: number[]): number {
  const counts = new Map<number, number>();
  for (const value of values) counts.set(value, (counts.get(value) ?? 0) + 1);
  return [...counts].reduce((best, each) => (each[1] > best[1] ? each : best))[0];
}
