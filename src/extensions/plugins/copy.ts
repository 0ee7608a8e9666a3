import { createHash } from 'node:crypto';
import { mkdir, readdir, readFile, realpath, stat, symlink, writeFile } from 'node:fs/promises';
import { dirname, join, relative } from 'node:path';
import { isWithin } from '../../system/within.ts';
import { sizeGuard } from './limits.ts';

/** Prose, and manifests, whose hooks and servers are compared on their own. */
const NOT_CODE = /\.md$|^\.claude-plugin\/(plugin|marketplace)\.json$|^nib-plugin\.yaml$/i;

/**
 * Copies the plugin in `from`, a real path within `source`. A link within the plugin stays a link, one to elsewhere in
 * the source is replaced by what it names, and any other is left out.
 */
export async function copyPlugin(
  source: string,
  from: string,
  to: string,
): Promise<{ codeDigest: string; warnings: string[] }> {
  const count = sizeGuard();
  const digest = createHash('sha256');
  const warnings: string[] = [];

  async function copy(origin: string, path: string): Promise<void> {
    const real = await realpath(origin).catch(() => undefined);
    // The copy itself is within the source when that holds baton's data folder.
    if (real === to) return;
    if (!real || !isWithin(source, real) || relative(source, real).split('/').includes('.git'))
      return void warnings.push(`Left out ${path}: it links to something outside the plugin.`);
    const stats = await stat(real);
    count(path, stats.isFile() ? stats.size : 0);
    const target = join(to, path);
    if (real !== origin && isWithin(from, real)) {
      const link = relative(dirname(target), join(to, relative(from, real))) || '.';
      if (!NOT_CODE.test(path)) digest.update(`${path}\0link\0${link}\0`);
      await symlink(link, target);
    } else if (stats.isDirectory()) {
      await mkdir(target);
      for (const name of (await readdir(real)).toSorted())
        if (name !== '.git') await copy(join(real, name), join(path, name));
    } else if (stats.isFile()) {
      const content = await readFile(real);
      const runs = (stats.mode & 0o100) !== 0;
      if (runs || !NOT_CODE.test(path)) digest.update(`${path}\0${content.length}\0`).update(content);
      await writeFile(target, content, { flag: 'wx', mode: runs ? 0o755 : 0o644 });
    }
  }

  await copy(from, '');
  return { codeDigest: digest.digest('hex'), warnings };
}
