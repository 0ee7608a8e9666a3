import { readdir } from 'node:fs/promises';
import { isAbsolute, join, resolve } from 'node:path';
import type { Target } from '../facts.ts';
import { realPath } from '../real-path.ts';

/** How much of a folder is looked at, nearest first. */
const MAX_CONTENTS = 2000;

export async function targetOf(file: string, folder: string): Promise<Target> {
  return {
    named: resolve(folder, file),
    real: await realPath(isAbsolute(file) ? file : `${folder}/${file}`),
  };
}

export function targetsOf(files: string[], folder: string): Promise<Target[]> {
  const distinct = [...new Set(files)].filter((file) => file !== '/dev/null');
  return Promise.all(distinct.map((file) => targetOf(file, folder)));
}

/** What lies directly in those targets that are folders, with its links followed. */
export async function entriesOf(targets: Target[]): Promise<Target[]> {
  const entries = targets.map(async ({ real }) => targetsOf(await readdir(real).catch(() => []), real));
  return (await Promise.all(entries)).flat();
}

/** What lies at any depth in those targets that are folders. Links in them are not followed. */
export async function contentsOf(targets: Target[]): Promise<Target[]> {
  const folders = targets.map(({ real }) => real);
  const found: Target[] = [];
  for (const folder of folders) {
    for (const entry of await readdir(folder, { withFileTypes: true }).catch(() => [])) {
      const path = join(folder, entry.name);
      if (found.push({ named: path, real: path }) === MAX_CONTENTS) return found;
      if (entry.isDirectory()) folders.push(path);
    }
  }
  return found;
}
