import { readdirSync, type Stats } from 'node:fs';
import ignore, { type Ignore } from 'ignore';
import { UserError } from '../../protocol/errors.ts';
import { contentOf, MAX_FILE_BYTES, statOf } from './objects.ts';
import { type BytePath, onDisk } from './version.ts';

const MAX_ENTRIES = 200_000;
const MAX_BYTES = 2 ** 30;
const NEVER_ENTERED = new Set(['.git', '.hg', '.svn', '.jj', 'node_modules', '__pycache__', '.venv']);

export interface Listing {
  found: Map<BytePath, Stats>;
  /** Ignored files, and folders that were ignored or could not be read. */
  skipped: Set<BytePath>;
}

export interface WalkOptions {
  excluded: readonly BytePath[];
  /**
   * What an earlier walk made of each path. That stands, or a change to `.gitignore` would look like
   * files being created and deleted.
   */
  earlier?: { found: ReadonlyMap<BytePath, unknown>; skipped: ReadonlySet<BytePath> };
  /** Throws when the walk is to stop. */
  checkpoint(): void;
}

interface Rules {
  folder: BytePath;
  patterns: Ignore;
}

/** Lists a workspace without following links. Refuses a huge one before any of it is copied. */
export function walk(root: BytePath, { excluded, earlier, checkpoint }: WalkOptions): Listing {
  const listing: Listing = { found: new Map(), skipped: new Set() };
  let bytes = 0;

  function visit(folder: BytePath, inherited: Rules[]): void {
    checkpoint();
    const names = namesIn(folder);
    if (!names) return void listing.skipped.add(folder);
    const rules = rulesIn(folder, names, inherited);
    for (const name of names) {
      const path = `${folder}/${name}`;
      const stats = statOf(path);
      if (!stats) continue;
      if (NEVER_ENTERED.has(name) || excluded.includes(path) || isSkipped(path, stats, rules)) {
        listing.skipped.add(path);
        continue;
      }
      listing.found.set(path, stats);
      if (stats.isFile() && stats.size <= MAX_FILE_BYTES) bytes += stats.size;
      if (listing.found.size > MAX_ENTRIES) throw new UserError('this folder holds over 200,000 files');
      if (bytes > MAX_BYTES) throw new UserError('this folder holds over 1 GiB');
      if (stats.isDirectory()) visit(path, rules);
    }
  }

  function isSkipped(path: BytePath, stats: Stats, rules: Rules[]): boolean {
    if (earlier?.skipped.has(path)) return true;
    return !earlier?.found.has(path) && isIgnored(stats.isDirectory() ? `${path}/` : path, rules);
  }

  visit(root, []);
  return listing;
}

function namesIn(folder: BytePath): string[] | undefined {
  try {
    return readdirSync(onDisk(folder), 'latin1');
  } catch {
    return undefined;
  }
}

/** The nearest rules come first. A nested repository starts afresh, as it does in git. */
function rulesIn(folder: BytePath, names: string[], inherited: Rules[]): Rules[] {
  const outer = names.includes('.git') ? [] : inherited;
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

function isIgnored(path: BytePath, rules: Rules[]): boolean {
  for (const { folder, patterns } of rules) {
    const { ignored, unignored } = patterns.test(path.slice(folder.length + 1));
    if (ignored || unignored) return ignored;
  }
  return false;
}
