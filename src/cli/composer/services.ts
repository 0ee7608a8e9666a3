import { join } from 'node:path';
import { locatePaths } from '../../config/paths.ts';
import type { ComposerServices } from '../../protocol/composer-services.ts';
import type { PathFinder } from '../../tools/search/completion/path-finder.ts';
import type { Attachments } from './attachments.ts';
import { loadPrompts, savePrompt } from './prompt-file.ts';

/** `given` holds the images of the command line. */
export function openServices(env: NodeJS.ProcessEnv, folder: string, given?: Attachments): ComposerServices {
  const { dataDir, home } = locatePaths(env);
  const file = join(dataDir, 'prompts.jsonl');
  let finder: PathFinder | undefined;
  /** Keeps the prompts in the order in which they were sent. */
  let saved: Promise<unknown> = Promise.resolve();
  let attached = given;
  async function attachments(): Promise<Attachments> {
    const { Attachments } = await import('./attachments.ts');
    return (attached ??= new Attachments(env, folder));
  }
  return {
    loadPrompts: () => loadPrompts(file, folder),
    savePrompt(text) {
      const saving = saved.then(() => savePrompt(file, { folder, text }));
      saved = saving.catch(() => {});
      return saving;
    },
    async findPaths(workspace, query) {
      finder ??= new (await import('../../tools/search/completion/path-finder.ts')).PathFinder(home);
      return finder.find(workspace, query);
    },
    edit: async (text) => (await import('./editor.ts')).editText(text, env),
    attachPasted: async (pasted, workspace) => (await attachments()).fromPaste(pasted, workspace),
    attachClipboard: async () => (await attachments()).fromClipboard(),
    withImages: async (message) => (await attachments()).resolve(message),
    async close() {
      await Promise.all([saved, finder?.close()]);
    },
  };
}
