import { relative } from 'node:path';
import type { Feature, SessionHost } from '../../protocol/feature.ts';
import { oneLine, tagged } from '../../system/text.ts';
import { withinTotalLimit, InstructionLoader, type Instructions, type InstructionSources } from './load.ts';

const blockOf = ({ path, text }: Instructions): string => tagged('instructions', text, { path });

/** Puts `AGENTS.md` and its like into the system prompt. Those for part of the project come later, as a notice. */
export function instructionsFeature(host: SessionHost, sources: () => InstructionSources): Feature {
  const warned = new Set<string>();
  let loader: InstructionLoader | undefined;
  /** For the places where the model has worked. */
  let later: Instructions[] = [];
  let loading: Promise<unknown> = Promise.resolve();

  function warn(): void {
    for (const { path, kind, why } of loader?.skipped ?? []) {
      if (kind === 'repeat' || warned.has(path)) continue;
      warned.add(path);
      host.tell(oneLine(`Skipped the instructions in ${path}: ${why}.`, 1000), {
        level: 'warning',
        passing: true,
      });
    }
  }

  return {
    async prompt() {
      loader = new InstructionLoader(sources());
      later = [];
      const files = await loader.atStart();
      warn();
      if (files.length === 0) return undefined;
      return [
        'Follow these instructions. Where they differ, the later file wins.',
        ...files.map(blockOf),
      ].join('\n');
    },

    async afterCall({ access: { paths = [] } }) {
      // Calls run side by side, and a folder's file must come before its sub-folder's.
      loading = loading
        .catch(() => {})
        .then(async () => {
          for (const path of paths) later.push(...((await loader?.forPath(path)) ?? []));
        });
      await loading;
      warn();
      return undefined;
    },

    // Judged by what the model can still see, so they come again after a compaction but not after a resume.
    beforeRequest(context) {
      const isSeen = ({ path }: Instructions): boolean => {
        // By its tag alone: a key in the text is hidden when the notice is stored.
        const [opening = ''] = blockOf({ path, text: '' }).split('\n');
        return context.some((item) => item.type === 'notice' && item.text.includes(opening));
      };
      const due = withinTotalLimit(later).filter((file) => !isSeen(file));
      if (due.length === 0) return undefined;
      return {
        title: oneLine(
          `Instructions: ${due.map(({ path }) => relative(host.info.workspace, path)).join(', ')}`,
        ),
        text: [
          'These instructions of the user’s are for the files that you are working on. Follow them there.',
          ...due.map(blockOf),
        ].join('\n'),
      };
    },
  };
}
