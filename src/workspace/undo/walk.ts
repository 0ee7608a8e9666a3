import type { Stats } from 'node:fs';
import ignore, { type Ignore } from 'ignore';
import { UserError } from '../../system/errors.ts';
import { isGitEntry } from '../../system/repository.ts';
import { contentOf, MAX_FILE_BYTES, namesIn, statOf } from './objects.ts';
import { type BytePath, onDisk } from './version.ts';

const MAX_ENTRIES = 200_000;
const MAX_BYTES = 2 ** 30;
const NEVER_ENTERED = new Set(['.git', '.hg', '.svn', '.jj']);
export const ALWAYS_IGNORED = new Set(['node_modules', '__pycache__', '.venv']);

interface WorkspaceListing {
  found: Map<BytePath, Stats>;
  /** Ignored files, and folders that were ignored or could not be read. */
  skipped: Set<BytePath>;
}

interface WalkOptions {
  excluded: readonly BytePath[];
  /**
   * What an earlier walk made of each path. That stands, or a change to `.gitignore` would look like
   * files being created and deleted.
   */
  earlier?: { found: ReadonlyMap<BytePath, unknown>; skipped: ReadonlySet<BytePath> };
  /** What git has found: the only names worth a look in the folders that it knows, and its files among them. */
  indexed?: { names: ReadonlyMap<BytePath, ReadonlySet<string>>; dirty: ReadonlyMap<BytePath, unknown> };
  /** Ignore rules do not apply to these. Asked at most once for a repository. */
  trackedUnder(folder: BytePath): ReadonlySet<BytePath>;
  /** Throws when the walk is to stop. */
  checkpoint(): void;
}

interface IgnoreRules {
  folder: BytePath;
  patterns: Ignore;
}

/** What a folder passes down to those in it. */
interface IgnoreScope {
  rules: IgnoreRules[];
  isTracked(path: BytePath): boolean;
  /** Whether the folder is entered only for what git tracks in it. */
  isIgnored(): boolean;
}

/** Lists a workspace without following links. Refuses a huge one before any of it is copied. */
export function walk(root: BytePath, options: WalkOptions): WorkspaceListing {
  const { excluded, earlier, indexed, trackedUnder, checkpoint } = options;
  const listing: WorkspaceListing = { found: new Map(), skipped: new Set() };
  let bytes = 0;

  function repositoryAt(folder: BytePath): IgnoreScope {
    let tracked: ReadonlySet<BytePath> | undefined;
    return {
      rules: [],
      isIgnored: () => false,
      isTracked: (path) => (tracked ??= trackedUnder(folder)).has(path),
    };
  }

  function visit(folder: BytePath, inherited: IgnoreScope): void {
    checkpoint();
    const known = indexed?.names.get(folder);
    const names = known ? [...known] : namesIn(folder);
    if (!names) return void listing.skipped.add(folder);
    // A nested repository starts afresh, as it does in git.
    const isRepository = names.includes('.git') && isGitEntry(onDisk(`${folder}/.git`));
    const scope = isRepository ? repositoryAt(folder) : inherited;
    const rules = rulesIn(folder, names, scope.rules);
    for (const name of names) {
      const path = `${folder}/${name}`;
      const stats = statOf(path);
      if (!stats) continue;
      // What git tracks, or was seen before, is compared whatever the rules say, which saves matching it.
      const isKnown = earlier?.found.has(path) || indexed?.names.has(path) || indexed?.dirty.has(path);
      let matched: boolean | undefined;
      const ignored = (): boolean =>
        (matched ??=
          scope.isIgnored() ||
          ALWAYS_IGNORED.has(name) ||
          isIgnored(stats.isDirectory() ? `${path}/` : path, rules));
      const isBarred = NEVER_ENTERED.has(name) || excluded.includes(path) || earlier?.skipped.has(path);
      if (isBarred || (!isKnown && ignored() && !scope.isTracked(path))) {
        listing.skipped.add(path);
        continue;
      }
      listing.found.set(path, stats);
      if (stats.isFile() && stats.size <= MAX_FILE_BYTES) bytes += stats.size;
      if (listing.found.size > MAX_ENTRIES) throw new UserError('this folder holds over 200,000 files');
      if (bytes > MAX_BYTES) throw new UserError('this folder holds over 1 GiB');
      if (stats.isDirectory()) visit(path, { ...scope, rules, isIgnored: ignored });
    }
  }

  visit(root, repositoryAt(root));
  return listing;
}

/** The nearest rules come first. */
function rulesIn(folder: BytePath, names: string[], outer: IgnoreRules[]): IgnoreRules[] {
  if (!names.includes('.git') && !names.includes('.gitignore')) return outer;
  const patterns = ignore({ ignorecase: false, allowRelativePaths: true });
  for (const file of [`${folder}/.git/info/exclude`, `${folder}/.gitignore`]) {
    patterns.add(
      contentOf(file, statOf(file))
        ?.toString('latin1')
        .replace(/^\xef\xbb\xbf/, '') ?? '',
    );
  }
  return [{ folder, patterns }, ...outer];
}

function isIgnored(path: BytePath, rules: IgnoreRules[]): boolean {
  for (const { folder, patterns } of rules) {
    const { ignored, unignored } = patterns.test(path.slice(folder.length + 1));
    if (ignored || unignored) return ignored;
  }
  return false;
}
