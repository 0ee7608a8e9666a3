import { spawn } from 'node:child_process';
import { once } from 'node:events';

/** Opens the user's editor on a file, in this terminal. `code` is null if a signal ended it. */
export async function runEditor(
  file: string,
  env: NodeJS.ProcessEnv,
): Promise<{ editor: string; code: number | null }> {
  const editor = env.VISUAL?.trim() || env.EDITOR?.trim() || 'vi';
  // Through a shell, as git does it, so that `code --wait` works. The path is never part of the script.
  const child = spawn('/bin/sh', ['-c', `${editor} "$1"`, 'sh', file], { stdio: 'inherit', env });
  const [code] = (await once(child, 'exit')) as [number | null];
  return { editor, code };
}
