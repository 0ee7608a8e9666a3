import { lstatSync, type Stats, statSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { basename } from 'node:path';
import { setImmediate as yieldToEventLoop } from 'node:timers/promises';
import { UserError } from '../../system/errors.ts';

const MAX_SECONDS = 60;
const MAX_BLOCKING_MS = 10;
/** A folder this fresh could change again within one tick of a coarse clock, and keep its stamp. */
const SETTLED_MS = 2000;
const LISTABLE = 0o500;
const MAX_REMEMBERED = 32;

export interface NameQuery {
  root: string;
  /** Patterns with `*` and `?`. Case is ignored. */
  names: string[];
  /** How many levels below the root to look. */
  depth?: number;
}

export interface NameMatches {
  paths: string[];
  /** Folders that their owner may not list, so that nobody can tell what is in them. */
  closed: string[];
}

/** Paths are kept with one character for each byte, since a name need not be UTF-8. */
interface ListedFolder {
  stamp: string | undefined;
  matches: string[];
  subfolders: Map<string, ListedFolder | undefined>;
}

const remembered = new Map<string, ListedFolder | undefined>();

const bytesOf = (path: string): Buffer => Buffer.from(path, 'latin1');
const textOf = (path: string): string => bytesOf(path).toString();

/**
 * Finds entries by name, following no link below the root. It runs before and after every sandboxed command, so a
 * folder is listed again only if its change time has moved, which no command can set back.
 */
export async function searchNames(query: NameQuery): Promise<NameMatches> {
  const { root, names, depth = Infinity } = query;
  const pattern = patternOf(names);
  const found: NameMatches = { paths: pattern.test(basename(root)) ? [root] : [], closed: [] };
  const deadline = performance.now() + MAX_SECONDS * 1000;
  let yieldAt = 0;

  async function visit(
    path: string,
    level: number,
    earlier?: ListedFolder,
  ): Promise<ListedFolder | undefined> {
    if (performance.now() > yieldAt) {
      if (performance.now() > deadline)
        throw new UserError(
          `The sandbox could not search ${root} for protected files in ${MAX_SECONDS} s. Use a smaller workspace or a narrower deny rule.`,
        );
      await yieldToEventLoop();
      yieldAt = performance.now() + MAX_BLOCKING_MS;
    }
    const stats = statsOf(path, level === 0 ? statSync : lstatSync);
    if (!stats?.isDirectory()) return undefined;
    if ((stats.mode & LISTABLE) !== LISTABLE) found.closed.push(textOf(path));
    const isUnchanged = earlier?.stamp === stampOf(stats);
    const folder = earlier && isUnchanged ? earlier : await list(path, stats, pattern, earlier);
    for (const match of folder.matches) found.paths.push(match);
    if (level + 1 < depth)
      for (const [subfolder, listed] of folder.subfolders)
        folder.subfolders.set(subfolder, await visit(subfolder, level + 1, listed));
    return folder;
  }

  const key = JSON.stringify(query);
  if (remembered.size > MAX_REMEMBERED) remembered.clear();
  remembered.set(key, await visit(Buffer.from(root).toString('latin1'), 0, remembered.get(key)));
  return found;
}

async function list(
  path: string,
  stats: Stats,
  pattern: RegExp,
  earlier: ListedFolder | undefined,
): Promise<ListedFolder> {
  const isSettled = Date.now() - stats.ctimeMs > SETTLED_MS;
  const entries = await readdir(bytesOf(path), { withFileTypes: true, encoding: 'buffer' }).catch(() => {});
  const stamp = entries && isSettled ? stampOf(stats) : undefined;
  const folder: ListedFolder = { stamp, matches: [], subfolders: new Map() };
  for (const entry of entries ?? []) {
    const inside = `${path === '/' ? '' : path}/${entry.name.toString('latin1')}`;
    if (pattern.test(entry.name.toString())) folder.matches.push(textOf(inside));
    if (entry.isDirectory()) folder.subfolders.set(inside, earlier?.subfolders.get(inside));
  }
  return folder;
}

function patternOf(names: string[]): RegExp {
  const sources = names.map((name) =>
    name
      .replace(/[$()+.[\\\]^{|}]/g, '\\$&')
      .replaceAll('?', '.')
      .replace(/\*+/g, '.*'),
  );
  return new RegExp(`^(?:${sources.join('|')})$`, 'isu');
}

function stampOf({ dev, ino, ctimeMs, mtimeMs }: Stats): string {
  return `${dev} ${ino} ${ctimeMs} ${mtimeMs}`;
}

function statsOf(path: string, stat: (path: Buffer) => Stats): Stats | undefined {
  try {
    return stat(bytesOf(path));
  } catch {
    // Gone since it was listed, or in a closed folder.
    return undefined;
  }
}
