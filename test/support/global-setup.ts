import { existsSync, mkdtempSync, realpathSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { build } from '../../scripts/build/build.js';
import { isBuildFresh } from '../../scripts/build/freshness.js';
import { foldersDownTo } from '../../src/system/repository.ts';

/** baton, git, ripgrep and Node look for these in every folder above the one that they work in. */
const INHERITED = ['.git', '.gitignore', '.ignore', '.rgignore', 'AGENTS.md', 'CLAUDE.md', 'package.json'];

export default async function setup(project) {
  // On macOS the usual one is too long for a socket's path or a line of the screen, and each lies behind a link.
  const usual = process.platform === 'darwin' ? [] : [tmpdir()];
  process.env.TMPDIR = realpathSync(firstUnaffected([...usual, '/tmp', '/var/tmp', '/dev/shm']));
  try {
    if (!isBuildFresh()) await build();
  } catch (error) {
    // The run fails, but tests that import the source directly can still say something useful.
    console.error(`dist/ is out of date, so this run fails whatever its tests say. ${error}`);
    process.exitCode = 1;
  }
  const cacheHome = mkdtempSync(join(tmpdir(), 'baton-test-cache-'));
  project.provide('cacheHome', cacheHome);
  // A process that is ending may still add to it, and `rmSync` would not list the folder again when it retries.
  return () => rm(cacheHome, { recursive: true, force: true, maxRetries: 5 });
}

/** The first of these folders in which a test would inherit nothing from above. */
export function firstUnaffected(candidates: string[]) {
  const folders = candidates.filter((folder) => existsSync(folder));
  const found = folders.find((folder) => inheritedIn(folder).length === 0);
  if (found) return found;
  const files = new Set(folders.flatMap(inheritedIn));
  throw new Error(`Tests would be affected by ${[...files].join(', ')}. Set TMPDIR to another folder.`);
}

function inheritedIn(folder: string) {
  return foldersDownTo(realpathSync(folder), '/')
    .flatMap((above) => INHERITED.map((name) => join(above, name)))
    .filter((file) => existsSync(file));
}
