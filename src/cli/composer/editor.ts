import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { UserError } from '../../system/errors.ts';
import { runEditor } from '../../system/editor.ts';

const NOT_FOUND = 127;

export async function editText(text: string, env: NodeJS.ProcessEnv): Promise<string> {
  const folder = await mkdtemp(join(tmpdir(), 'baton-'));
  try {
    const file = join(folder, 'message.md');
    await writeFile(file, text, { mode: 0o600 });
    const { editor, code } = await runEditor(file, env);
    if (code === NOT_FOUND)
      throw new UserError(`Cannot find ${editor}. Set VISUAL or EDITOR to your editor.`);
    if (code !== 0) throw new UserError(`The draft is unchanged, since ${editor} failed.`);
    return (await readFile(file, 'utf8')).trimEnd();
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}
