import { access, constants, stat } from 'node:fs/promises';
import { delimiter, join } from 'node:path';

export async function isFolder(path: string): Promise<boolean> {
  const stats = await stat(path).catch(() => undefined);
  return stats?.isDirectory() ?? false;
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
