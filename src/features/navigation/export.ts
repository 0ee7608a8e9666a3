import { existsSync } from 'node:fs';
import { access } from 'node:fs/promises';
import { dirname, resolve } from 'node:path';
import { conversationMarkdown } from '../../index/markdown.ts';
import { messageOf, UserError } from '../../system/errors.ts';
import type { SessionHost, SlashCommand } from '../../protocol/feature.ts';
import { inertJson } from '../../system/text.ts';
import { writeAtomically } from '../../system/atomic-write.ts';
import type { SessionParts } from '../../session/engine.ts';
import { choose } from '../model-choice/dialogue.ts';
import { expandHome } from '../../system/locate.ts';

export function exportCommand({ host, transcript }: SessionParts, home: string): SlashCommand {
  return {
    name: 'export',
    summary: 'Save the conversation as Markdown, or whole as .json',
    argument: '[file]',
    async run(name) {
      const { agent, id, title, workspace } = host.info;
      if (title === '') throw new UserError('There is nothing to export yet.');
      const file = resolve(workspace, expandHome(name, home) || `baton-${id.slice(0, 8)}.md`);
      const conversation = { agent, id, title, workspace, items: transcript.all() };
      const content = file.endsWith('.json')
        ? `${inertJson(conversation, 2)}\n`
        : conversationMarkdown(conversation);
      if (await save(file, content, host)) host.tell(`Exported to ${file}`, { passing: true });
    },
  };
}

async function save(file: string, content: string, host: SessionHost): Promise<boolean> {
  if (existsSync(file)) {
    const choices = [
      { id: 'keep', label: 'Keep it', refuses: true },
      { id: 'replace', label: 'Replace it' },
    ];
    const answer = await choose({ host }, { title: `${file} already exists.`, choices });
    if (answer?.id !== 'replace') return false;
  }
  try {
    // A missing folder is a slip, or a workspace that was renamed, and is not made.
    await access(dirname(file));
    await writeAtomically(file, content);
    return true;
  } catch (error) {
    throw new UserError(`Could not export: ${messageOf(error)}. Give another path, as in /export notes.md`);
  }
}
