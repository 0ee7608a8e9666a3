import { realpath } from 'node:fs/promises';
import { join, sep } from 'node:path';
import type { Paths } from '../../config/paths.ts';
import { readText } from '../../system/read-text.ts';
import { findRepositoryRoot, foldersDownTo } from '../../system/repository.ts';

export interface Instructions {
  path: string;
  text: string;
}

const NAMES = ['AGENTS.md', 'CLAUDE.md'];
const MAX_FILE_BYTES = 32 * 1024;
const MAX_TOTAL_BYTES = 96 * 1024;
const CUT = '[The rest of this file was left out for length. Read the file if you need it.]';

/** The user's own instructions, then each folder's from the repository's root down to the workspace. */
export async function loadInstructions(paths: Paths, workspace: string): Promise<Instructions[]> {
  const root = await findRepositoryRoot(workspace);
  const found = await Promise.all([
    readFolder(paths.configDir, paths.configDir),
    ...foldersDownTo(workspace, root).map((folder) => readFolder(folder, root ?? workspace)),
  ]);
  const files = found.filter((file) => file !== undefined);
  const distinct = files.filter((file, at) => files.findIndex(({ text }) => text === file.text) === at);

  // The nearest files are the most specific, so they get the room first.
  let room = MAX_TOTAL_BYTES;
  return distinct
    .toReversed()
    .map((file) => {
      const size = Buffer.byteLength(file.text);
      if (size > room) return { path: file.path, text: CUT };
      room -= size;
      return file;
    })
    .toReversed();
}

async function readFolder(folder: string, root: string): Promise<Instructions | undefined> {
  for (const name of NAMES) {
    const path = join(folder, name);
    if (!(await isSafeToSend(path, root))) continue;
    const file = await readText(path, MAX_FILE_BYTES);
    const text = file?.text.replaceAll('\r\n', '\n').trim();
    if (file && text) return { path, text: file.cut ? `${text}\n${CUT}` : text };
  }
  return undefined;
}

/** People link to Markdown that they keep elsewhere, but a cloned project must not link to a key file. */
async function isSafeToSend(path: string, root: string): Promise<boolean> {
  try {
    const target = await realpath(path);
    return target.endsWith('.md') || target.startsWith((await realpath(root)) + sep);
  } catch {
    return false;
  }
}
