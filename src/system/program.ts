import { existsSync } from 'node:fs';
import { access, constants } from 'node:fs/promises';
import { delimiter, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { isFolder } from './folder.ts';

/** What bin/installation.js knows of the package. Absent when the source runs unbundled. */
interface Installation {
  hold(): void;
  /** A folder with the running build in it, even after an upgrade. */
  ownRoot(): string;
  /** The folder of the baton that has been installed in its place. */
  upgrade(): string | undefined;
}
const { batonInstallation: installation } = globalThis as { batonInstallation?: Installation };

// The bundle's chunks sit in dist/chunks, as deep as this file does, so one relative path serves both.
const ROOT = fileURLToPath(new URL('../..', import.meta.url));

const packageFile = (path: string): string => join(installation?.ownRoot() ?? ROOT, path);

/** A file that `new Worker()` or Node can start. */
export function entryPath(
  entry:
    | 'worker'
    | 'read-ahead-worker'
    | 'undo-worker'
    | 'paths-worker'
    | 'image-worker'
    | 'pdf-worker'
    | 'relay'
    | 'sandbox-keeper',
): string {
  return packageFile(`bin/${entry}.js`);
}

/** How to start another baton: this Node and this build, whatever is on PATH. */
export function selfCommand(): { command: string; args: string[] } {
  return { command: process.execPath, args: [packageFile('bin/baton.js')] };
}

/** Keeps an upgrade from taking this process's files away. Any baton does this by itself soon after it starts. */
export function holdOwnFiles(): void {
  installation?.hold();
}

export function installedUpgrade(): string | undefined {
  return installation?.upgrade();
}

/** How to start the baton that is installed now, which may be newer than this one. */
export function installedCommand(): { command: string; args: string[] } {
  const program = join(installedUpgrade() ?? ROOT, 'bin/baton.js');
  return existsSync(program) ? { command: process.execPath, args: [program] } : selfCommand();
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
