import { loadInstructions } from './load.ts';
import type { Paths } from '../../config/paths.ts';
import type { Feature } from '../../protocol/feature.ts';
import { tagged } from '../../system/text.ts';

/** Puts `AGENTS.md` and its like into the system prompt. */
export function instructionsFeature(paths: Paths, workspace: string): Feature {
  return {
    async prompt() {
      const files = await loadInstructions(paths, workspace);
      if (files.length === 0) return undefined;
      const blocks = files.map(({ path, text }) => tagged('instructions', text, { path }));
      return ['Follow these instructions. Where they differ, the later file wins.', ...blocks].join('\n');
    },
  };
}
