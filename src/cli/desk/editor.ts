import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { UserError } from '../../protocol/errors.ts';

const NOT_FOUND = 127;

export async function editText(text: string, env: NodeJS.ProcessEnv): Promise<string> {
  const editor = env.VISUAL?.trim() || env.EDITOR?.trim() || 'vi';
  const folder = await mkdtemp(join(tmpdir(), 'baton-'));
  try {
    const file = join(folder, 'message.md');
    await writeFile(file, text, { mode: 0o600 });
    // Through a shell, as git does it, so that `code --wait` works.
    const child = spawn('/bin/sh', ['-c', `${editor} "$1"`, 'sh', file], { stdio: 'inherit', env });
    const [code] = (await once(child, 'exit')) as [number | null];
    if (code === NOT_FOUND)
      throw new UserError(`Cannot find ${editor}. Set VISUAL or EDITOR to your editor.`);
    if (code !== 0) throw new UserError(`The draft is unchanged, since ${editor} failed.`);
    return (await readFile(file, 'utf8')).trimEnd();
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}
