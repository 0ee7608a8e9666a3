import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { locatePaths } from '../../src/config/paths.ts';
import { createSandbox } from '../support/sandbox.ts';

/** Writes these files under a temporary folder, in which `user` is the config folder and `repo` a repository. */
export function folders(files = {}) {
  const root = createSandbox().workspace;
  for (const [name, text] of Object.entries({ 'repo/.git/HEAD': '', 'repo/app/.keep': '', ...files })) {
    mkdirSync(dirname(join(root, name)), { recursive: true });
    writeFileSync(join(root, name), text);
  }
  return {
    root,
    paths: locatePaths({ HOME: root, BATON_HOME: '~/user' }),
    workspace: join(root, 'repo/app'),
  };
}
