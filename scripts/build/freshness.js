import { createHash } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { MANIFEST, ROOT } from './layout.js';

/** A hash of the content of files and folders, given relative to the project. */
function hashOf(paths) {
  const hash = createHash('sha256');
  const add = (path) => {
    const file = join(ROOT, path);
    const stats = statSync(file, { throwIfNoEntry: false });
    if (stats?.isFile()) hash.update(`${path}\0`).update(readFileSync(file));
    if (stats?.isDirectory()) for (const name of readdirSync(file).toSorted()) add(join(path, name));
  };
  paths.forEach(add);
  return hash.digest('hex').slice(0, 16);
}

export const hashOfRecipe = () => hashOf(['scripts/build']);

export const hashOfInputs = () =>
  hashOf(['src', 'scripts/build', 'package.json', 'package-lock.json', 'tsconfig.json']);

export const readManifest = () =>
  existsSync(MANIFEST) ? JSON.parse(readFileSync(MANIFEST, 'utf8')) : undefined;

export const isBuildFresh = () => readManifest()?.inputs === hashOfInputs();
