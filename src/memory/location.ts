import { realpath } from 'node:fs/promises';
import { basename, dirname, join, resolve } from 'node:path';
import { claudeHome } from '../config/agent-homes.ts';
import type { Paths } from '../config/paths.ts';
import { readText } from '../system/read-text.ts';
import { projectOf } from '../config/trusted-folders.ts';
import { expandHome } from '../system/locate.ts';

const MAX_KEY = 200;
const MAX_POINTER_BYTES = 8192;

export interface MemoryPlace {
  env: NodeJS.ProcessEnv;
  paths: Paths;
  workspace: string;
  /** The `memory_dir` setting. */
  folder?: string;
}

/** Where Claude Code keeps this project's notes, unless the user has moved them. */
export async function projectMemoryFolder({ env, paths, workspace, folder }: MemoryPlace): Promise<string> {
  if (folder) return resolve(expandHome(folder, paths.home));
  const local = await projectOf(workspace);
  const root = (await mainRepositoryOf(local).catch(() => undefined)) ?? local;
  return join(claudeHome({ env, paths }), 'projects', projectKey(root.normalize('NFC')), 'memory');
}

/** Claude Code's name for a project's folder. It counts UTF-16 units, not characters. */
export function projectKey(root: string): string {
  const key = root.replace(/[^a-zA-Z\d]/g, '-');
  if (key.length <= MAX_KEY) return key;
  let hash = 0;
  for (let at = 0; at < root.length; at++) hash = (Math.imul(hash, 31) + root.charCodeAt(at)) | 0;
  return `${key.slice(0, MAX_KEY)}-${Math.abs(hash).toString(36)}`;
}

/** The repository must know the worktree, or a downloaded `.git` file could claim another project's notes. */
async function mainRepositoryOf(root: string): Promise<string | undefined> {
  const gitDir = await follow(join(root, '.git'), 'gitdir:');
  const common = gitDir && (await follow(join(gitDir, 'commondir')));
  if (!gitDir || !common || dirname(gitDir) !== join(common, 'worktrees')) return undefined;
  if ((await follow(join(gitDir, 'gitdir'))) !== join(root, '.git')) return undefined;
  // A bare repository has no folder around it.
  return basename(common) === '.git' ? dirname(common) : common;
}

async function follow(pointer: string, prefix = ''): Promise<string | undefined> {
  const text = (await readText(pointer, MAX_POINTER_BYTES))?.text;
  if (!text?.startsWith(prefix)) return undefined;
  return realpath(resolve(dirname(pointer), text.slice(prefix.length).trim()));
}
