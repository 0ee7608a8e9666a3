import { access, constants } from 'node:fs/promises';
import { delimiter, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { isFolder } from './folder.ts';

// The bundle's chunks sit in dist/chunks, as deep as this file does, so one relative path serves both.
const packageFile = (path: string): string => fileURLToPath(new URL(`../../${path}`, import.meta.url));

/** A file that `new Worker()` or Node can start. */
export function entryPath(
  entry: 'worker' | 'undo-worker' | 'paths-worker' | 'image-worker' | 'relay' | 'sandbox-keeper',
): string {
  return packageFile(`bin/${entry}.js`);
}

/** How to start another baton: this Node and this installation, whatever is on PATH. */
export function selfCommand(): { command: string; args: string[] } {
  return { command: process.execPath, args: [packageFile('bin/baton.js')] };
}

export async function isOnPath(command: string, env: NodeJS.ProcessEnv): Promise<boolean> {
  const folders = env.PATH?.split(delimiter) ?? [];
  const found = await Promise.all(folders.map((folder) => isProgram(join(folder, command))));
  return found.includes(true);
}

async function isProgram(path: string): Promise<boolean> {
  try {
    await access(path, constants.X_OK);
    return !(await isFolder(path));
  } catch {
    return false;
  }
}
