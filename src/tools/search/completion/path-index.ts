const MAX_RESULTS = 30;

interface IndexedPath {
  path: string;
  lower: string;
  /** Where the last part of the path starts. */
  nameAt: number;
}

/** A workspace's files and folders, searched by any letters of their paths in order. */
export class PathIndex {
  #entries: IndexedPath[] = [];

  /** Takes the paths joined by NUL: one string crosses to a thread far faster than many. */
  load(listing: string): void {
    const paths = new Set<string>();
    // A name that cannot be typed as a mention is left out.
    for (const file of listing.split('\0').filter((name) => name !== '' && !/["\p{Cc}]/u.test(name))) {
      paths.add(file);
      for (let end = file.lastIndexOf('/'); end > 0; end = file.lastIndexOf('/', end - 1)) {
        const folder = file.slice(0, end + 1);
        if (paths.has(folder)) break;
        paths.add(folder);
      }
    }
    this.#entries = Array.from(paths, (path) => {
      const lower = path.toLowerCase();
      return { path, lower, nameAt: lower.lastIndexOf('/', lower.length - 2) + 1 };
    });
  }

  search(query: string): string[] {
    const wanted = query.toLowerCase().replace(/^\.\//, '');
    const best: { path: string; cost: number }[] = [];
    for (const entry of this.#entries) {
      const cost = costOf(entry, wanted);
      if (cost === Infinity || cost > (best[MAX_RESULTS - 1]?.cost ?? Infinity)) continue;
      const { path } = entry;
      const at = best.findIndex((other) => cost < other.cost || (cost === other.cost && path < other.path));
      best.splice(at < 0 ? best.length : at, 0, { path, cost });
      best.length = Math.min(best.length, MAX_RESULTS);
    }
    return best.map(({ path }) => path);
  }
}

/** Lower is better. The kind of match decides, and then the shorter path. */
function costOf({ lower, nameAt }: IndexedPath, wanted: string): number {
  const isBrowsing = wanted === '' || wanted.endsWith('/');
  if (isBrowsing && lower === wanted) return Infinity;
  // What is directly in a folder comes in alphabetical order, with hidden names last.
  if (isBrowsing && nameAt === wanted.length && lower.startsWith(wanted))
    return Number(lower[nameAt] === '.');
  const skipped = lettersSkipped(lower, wanted);
  if (skipped === Infinity) return Infinity;
  const kinds = [
    lower === wanted,
    lower.startsWith(wanted, nameAt),
    lower.includes(wanted, nameAt),
    lower.includes(wanted),
    true,
  ];
  const kind = kinds.indexOf(true);
  return kind * 10_000 + (kind === kinds.length - 1 ? skipped * 4 : 0) + lower.length;
}

/** Finds the latest start, which favours the file's name over its folders, and then the earliest end. */
function lettersSkipped(path: string, wanted: string): number {
  let start = path.length;
  for (let letter = wanted.length - 1; letter >= 0; letter--) {
    start = start === 0 ? -1 : path.lastIndexOf(wanted.charAt(letter), start - 1);
    if (start < 0) return Infinity;
  }
  let end = start;
  for (const letter of wanted) end = path.indexOf(letter, end) + letter.length;
  return Math.max(0, end - start - wanted.length);
}
