import { dirname } from 'node:path';
import type { Objects } from './objects.ts';
import { type BytePath, type Change, isSame, type Version } from './version.ts';
import { walk, type WalkOptions } from './walk.ts';

/** Small enough that another session in the same folder never waits long for the store. */
const FILES_PER_COMMIT = 5000;

export interface Snapshot {
  found: Map<BytePath, Version | undefined>;
  skipped: Set<BytePath>;
}

export function takeSnapshot(root: BytePath, objects: Objects, options: WalkOptions): Snapshot {
  const listing = walk(root, options);
  const found: Snapshot['found'] = new Map();
  const entries = [...listing.found];
  for (let start = 0; start < entries.length; start += FILES_PER_COMMIT) {
    options.checkpoint();
    objects.batch(() => {
      for (const [path, stats] of entries.slice(start, start + FILES_PER_COMMIT))
        found.set(path, objects.capture(path, stats));
    });
  }
  objects.batch(() => objects.keepOnly(found));
  return { found, skipped: listing.skipped };
}

export function changesBetween(earlier: Snapshot, later: Snapshot): Change[] {
  const changes: Change[] = [];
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
