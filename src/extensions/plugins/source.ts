import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, realpath, rm, stat, writeFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import type { Paths } from '../../config/paths.ts';
import { namesIn, pluginsFolder } from '../../config/plugins/installed.ts';
import { messageOf, UsageError, UserError } from '../../system/errors.ts';
import { isFolder } from '../../system/folder.ts';
import { expandHome } from '../../system/locate.ts';
import { oneLine } from '../../system/text.ts';
import { commitOf, gitIn } from '../../workspace/worktrees/git.ts';
import { sizeGuard } from './limits.ts';

const ABANDONED_MS = 24 * 60 * 60_000;
const ARCHIVE = /\.(zip|tar|tgz|tar\.gz)(\?.*)?$/i;
const GIT_URL = /^((https?|ssh|git|file):\/\/(?!-)|\w[\w.-]*@\w[\w.-]*:(?!:))/i;
const GITHUB_REPOSITORY = /^\w[\w-]*\/[\w.-]+$/;

/** An absolute path or a URL, and for git a branch, tag or commit. */
export interface Source {
  source: string;
  ref?: string;
}

export interface Fetched {
  /** Only to be read: it may be the user's own folder. */
  folder: string;
  commit?: string;
}

/** Understands a source as the user typed it. `#ref` may follow a git URL. */
export function parseSource(typed: string, cwd: string, home: string): Source {
  const path = resolve(cwd, expandHome(typed, home));
  if (typed && existsSync(path)) return { source: path };
  const [, address = '', ref] = /^(.*?)(?:#(.+))?$/s.exec(typed) ?? [];
  if (GIT_URL.test(address)) return { source: address, ref };
  if (GITHUB_REPOSITORY.test(address) && !ARCHIVE.test(address)) return { source: githubUrl(address), ref };
  throw new UsageError(
    `${oneLine(typed, 200)} is not a folder, an archive, a git URL, owner/repository or name@marketplace.`,
  );
}

export function githubUrl(repository: string): string {
  return `https://github.com/${repository}.git`;
}

export function isLocal(source: string): boolean {
  return !GIT_URL.test(source) || /^file:/i.test(source);
}

/** Without the parts of a URL that tend to hold a key. */
export function showSource(source: string): string {
  return oneLine(source.replace(/^(https?:\/\/)(?:[^/]*@)?([^?]*).*/is, '$1$2'), 300);
}

/** Brings sources into a scratch folder beside the installed plugins, each once, and runs nothing in them. */
export class Fetcher {
  readonly paths: Paths;
  readonly #env: NodeJS.ProcessEnv;
  readonly #fetched = new Map<string, Promise<Fetched>>();
  readonly #scratch: string[] = [];

  constructor(paths: Paths, env: NodeJS.ProcessEnv) {
    this.paths = paths;
    this.#env = env;
  }

  fetch({ source, ref }: Source): Promise<Fetched> {
    const key = `${source}#${ref}`;
    const fetched =
      this.#fetched.get(key) ??
      this.#bring(source, ref).catch((error: unknown) => {
        const reason = messageOf(error).replaceAll(source, showSource(source));
        throw new UserError(`Cannot fetch ${showSource(source)}: ${oneLine(reason, 500)}`);
      });
    this.#fetched.set(key, fetched);
    return fetched;
  }

  /** An empty folder that lasts until `close`. */
  async scratch(): Promise<string> {
    const staging = pluginsFolder(this.paths, 'staging');
    await mkdir(staging, { recursive: true, mode: 0o700 });
    const folder = await realpath(await mkdtemp(`${staging}/`));
    this.#scratch.push(folder);
    return folder;
  }

  /** Also clears what an interrupted command left long ago. */
  async close(): Promise<void> {
    const staging = pluginsFolder(this.paths, 'staging');
    for (const name of await namesIn(staging)) {
      const changed = (await stat(join(staging, name)).catch(() => undefined))?.ctimeMs;
      if (changed && Date.now() - changed > ABANDONED_MS) this.#scratch.push(join(staging, name));
    }
    await Promise.all(this.#scratch.map((folder) => rm(folder, { recursive: true, force: true })));
  }

  async #bring(source: string, ref: string | undefined): Promise<Fetched> {
    const isPath = source.startsWith('/');
    if (isPath && (await isFolder(source))) {
      const isBare = existsSync(join(source, 'HEAD')) && existsSync(join(source, 'objects'));
      if (ref || isBare) return this.#clone(source, ref);
      // To find a missing commit, a partial clone would run the transport that its own settings name.
      const git = gitIn(source, { ...this.#env, GIT_ALLOW_PROTOCOL: 'none' });
      return { folder: await realpath(source), commit: await commitOf(git, 'HEAD') };
    }
    if (isPath && !existsSync(source)) throw new UserError('it no longer exists.');
    const kind = (isPath || /^https?:/i.test(source)) && ARCHIVE.exec(source)?.[1]?.toLowerCase();
    if (!kind && isPath) throw new UserError('give its folder, or a .zip, .tar or .tar.gz file.');
    if (!kind) return this.#clone(source, ref);
    if (ref) throw new UserError('an archive has no branches or tags. Leave out the ref.');
    const { download, unpack } = await import('./archive.ts');
    const scratch = await this.scratch();
    const file = isPath ? source : join(scratch, 'archive');
    if (!isPath) await download(source, file, this.#env);
    return { folder: await unpack(file, kind === 'zip', join(scratch, 'content')) };
  }

  /** The user's git settings apply, for their credentials, but the repository cannot make them run a program. */
  async #clone(url: string, ref = 'HEAD'): Promise<Fetched> {
    if (!/^\w[\w./@+-]*$/.test(ref)) throw new UserError(`${oneLine(ref)} is not a branch, tag or commit.`);
    const folder = await this.scratch();
    const git = gitIn(folder, { ...this.#env, GIT_ALLOW_PROTOCOL: 'https:http:ssh:git:file' });
    await git('init', '--quiet', '--template=');
    await mkdir(join(folder, '.git/info'));
    // These outrank the repository's .gitattributes, which could name a filter.
    await writeFile(join(folder, '.git/info/attributes'), '* -filter -text -ident -working-tree-encoding\n');
    await git('fetch', '--quiet', '--depth=1', '--no-tags', '--no-recurse-submodules', '--', url, ref);
    const commit = await git('rev-parse', 'FETCH_HEAD^{commit}');
    const count = sizeGuard();
    const listing = await git('ls-tree', '-r', '-l', '-z', commit);
    for (const [, size, path = ''] of listing.matchAll(/ (\d+|-)\t([^\0]*)/g)) count(path, Number(size) || 0);
    await git('checkout', '--quiet', '--no-recurse-submodules', '--detach', commit);
    return { folder, commit };
  }
}
