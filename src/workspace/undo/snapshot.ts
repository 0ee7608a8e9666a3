import { statSync } from 'node:fs';
import { dirname } from 'node:path';
import type { Database } from 'better-sqlite3';
import { CleanFiles, namesToVisit } from './clean-files.ts';
import type { ExactIndex } from './exact-index.ts';
import { trackedThoughIgnored } from './git.ts';
import type { Objects } from './objects.ts';
import { type BytePath, type PathChange, isSame, type Version } from './version.ts';
import { ALWAYS_IGNORED, walk } from './walk.ts';

/** Small enough that another session in the same folder never waits long for the store. */
const FILES_PER_COMMIT = 5000;

export interface Snapshot {
  found: Map<BytePath, Version | undefined>;
  skipped: Set<BytePath>;
  /** The files of this index were as git has them, and are left out of `found`, all but the dirty ones. */
  git?: { index: ExactIndex; dirty: BytePath[] };
}

interface Setup {
  root: BytePath;
  excluded: BytePath[];
  env: NodeJS.ProcessEnv;
}

/** Takes snapshots of one workspace. */
export class Snapshots {
  readonly #setup: Setup;
  readonly #objects: Objects;
  readonly #clean: CleanFiles;
  #tracked: { changed: number | undefined; paths: Set<BytePath> } | undefined;

  constructor(setup: Setup, database: Database, objects: Objects) {
    this.#setup = setup;
    this.#objects = objects;
    this.#clean = new CleanFiles(setup.root, database, setup.env);
  }

  /** A second snapshot also adds to `earlier` the files that were left to git and have changed since. */
  take(checkpoint: () => void, earlier?: Snapshot): Snapshot {
    const { root, excluded } = this.#setup;
    const [objects, clean] = [this.#objects, this.#clean];
    const survey = earlier ? earlier.git && clean.survey(earlier.git.index) : clean.begin(checkpoint);
    const wasDirty = new Set(earlier?.git?.dirty);
    const dirty = [...(survey?.dirty.keys() ?? [])];
    if (earlier && survey) {
      const changed = dirty.filter((path) => !wasDirty.has(path));
      const originals = objects.batch(() => clean.originals(changed, survey, objects));
      for (const [path, version] of originals) earlier.found.set(path, version);
    }

    const listing = walk(root, {
      earlier,
      excluded,
      checkpoint,
      indexed: survey && { names: namesToVisit(survey, [...wasDirty]), dirty: survey.dirty },
      trackedUnder: (folder) => this.#trackedUnder(folder, survey?.index),
    });
    const found: Snapshot['found'] = new Map();
    const entries = [...listing.found];
    for (let start = 0; start < entries.length; start += FILES_PER_COMMIT) {
      checkpoint();
      objects.batch(() => {
        for (const [path, stats] of entries.slice(start, start + FILES_PER_COMMIT))
          found.set(path, objects.capture(path, stats));
      });
    }
    objects.batch(() => objects.keepOnly(found));
    return { found, skipped: listing.skipped, git: survey && { index: survey.index, dirty } };
  }

  /** Lets go of what the first snapshot of a pair holds. */
  release(): void {
    this.#clean.release();
  }

  /** A large repository is slow to answer, so it is asked again only when its index has changed. */
  #trackedUnder(folder: BytePath, index: ExactIndex | undefined): Set<BytePath> {
    const ask = (): Set<BytePath> => trackedThoughIgnored(folder, ALWAYS_IGNORED, this.#setup.env);
    if (!index || folder !== this.#setup.root) return ask();
    const changed = statSync(index.repository.index, { throwIfNoEntry: false })?.ctimeMs;
    if (!this.#tracked || this.#tracked.changed !== changed) this.#tracked = { changed, paths: ask() };
    return this.#tracked.paths;
  }
}

export function changesBetween(earlier: Snapshot, later: Snapshot): PathChange[] {
  const changes: PathChange[] = [];
  for (const [path, before] of earlier.found) {
    const after = later.found.get(path);
    if (!isSame(before, after) && !isHidden(path, later.skipped)) changes.push({ path, before, after });
  }
  // No copy of an ignored file exists, so if one was moved, deleting the "new" file would lose it.
  const lostIgnored = [...earlier.skipped].some((path) => !later.skipped.has(path) && !later.found.has(path));
  const doubt = lostIgnored ? 'may be an ignored file that was moved' : undefined;
  for (const [path, after] of later.found) {
    if (!earlier.found.has(path)) changes.push({ path, after, doubt });
  }
  return changes;
}

/** A file in a folder that can no longer be read has not been deleted. */
function isHidden(path: BytePath, skipped: ReadonlySet<BytePath>): boolean {
  const folder = dirname(path);
  return folder !== path && (skipped.has(folder) || isHidden(folder, skipped));
}
