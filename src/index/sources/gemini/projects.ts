import { createHash } from 'node:crypto';
import { basename, dirname, isAbsolute, join } from 'node:path';
import { fieldsOf, parseFields } from '../../../system/fields.ts';
import { findFolders } from '../files.ts';
import { readSideFile } from '../json-file.ts';
import type { ReaderContext } from '../reader.ts';

export interface GeminiProject {
  folder: string;
  workspace: string | undefined;
}

/** A chat records only a hash of its workspace, and older project folders are named by that hash. */
export function listProjects(root: string, context: ReaderContext): GeminiProject[] {
  const readJson = (name: string): unknown => parseFields(readSideFile(join(root, name), context));
  const registered = Object.entries(fieldsOf(fieldsOf(readJson('projects.json')).projects));
  const projects = findFolders(join(root, 'tmp'), context).map((folder) => ({
    folder,
    workspace: readSideFile(join(folder, '.project_root'), context).trim(),
  }));

  const known = [
    ...registered.map(([path]) => path),
    ...projects.map((project) => project.workspace),
    ...Object.keys(fieldsOf(readJson('trustedFolders.json'))),
    context.paths.home,
  ];
  const byFolderName = new Map<unknown, string>([
    ...known.map((path) => [hashOf(path), path] as const),
    ...registered.map(([path, name]) => [name, path] as const),
  ]);
  return projects.map(({ folder, workspace }) => ({
    folder,
    workspace: workspace || byFolderName.get(basename(folder)),
  }));
}

/** The folder with that hash, if `path` is or lies in it. */
export function workspaceAround(path: string, projectHash: unknown): string | undefined {
  for (let folder = path; isAbsolute(folder) && folder !== '/'; folder = dirname(folder)) {
    if (hashOf(folder) === projectHash) return folder;
  }
  return undefined;
}

function hashOf(path: string): string {
  return createHash('sha256').update(path).digest('hex');
}
