import { constants, existsSync } from 'node:fs';
import { cp } from 'node:fs/promises';
import { join } from 'node:path';
import { gitIn } from './git.ts';

/** Copies the ignored files that `.worktreeinclude` names. Git reads it, so it has the syntax of `.gitignore`. */
export async function copyIncluded(from: string, to: string, env: NodeJS.ProcessEnv): Promise<void> {
  const patterns = join(from, '.worktreeinclude');
  if (!existsSync(patterns)) return;
  const list = async (...flags: string[]): Promise<string[]> =>
    (await gitIn(from, env)('ls-files', '-z', '--others', ...flags)).split('\0').filter(Boolean);
  const [named, notIgnored] = await Promise.all([
    list('--ignored', `--exclude-from=${patterns}`),
    list('--exclude-standard').then((files) => new Set(files)),
  ]);
  // A name that ends in a slash is a repository of its own.
  for (const file of named.filter((each) => !notIgnored.has(each) && !each.endsWith('/'))) {
    await cp(join(from, file), join(to, file), {
      force: false,
      verbatimSymlinks: true,
      mode: constants.COPYFILE_FICLONE,
    });
  }
}
