import { CUT, InstructionLoader } from '../../../extensions/instructions/load.ts';
import { realPath } from '../../../permissions/real-path.ts';
import { ruleLists } from '../../../permissions/rule-list.ts';
import type { Check, Finding } from './check.ts';

export const instructionsCheck: Check = {
  name: 'Instructions',
  async run({ paths, env, workspace, live }) {
    const { trusted, permissions } = (await live()).settings;
    const folders = { workspace: await realPath(workspace), home: await realPath(paths.home), own: [] };
    const { deny, ask } = ruleLists(permissions, folders);
    const ruleAgainst = async (path: string): Promise<string | undefined> =>
      deny.forPath('read', path) ?? ask.forPath('read', path);
    const loader = new InstructionLoader({ paths, env, workspace, trusted, ruleAgainst });
    const used = await loader.atStart();
    const findings = [
      ...used.map(({ path, text }): Finding =>
        text.endsWith(CUT)
          ? { status: 'note', text: `${path} is cut for length` }
          : { status: 'ok', text: path },
      ),
      ...[...loader.waiting].map(({ path, globs }): Finding => ({
        status: 'ok',
        text: `${path}, for work on ${globs.join(', ')}`,
      })),
      ...loader.skipped.map(({ path, why }): Finding => ({
        status: 'note',
        text: `Skipped ${path}: ${why}`,
      })),
    ];
    return findings.length > 0 ? findings : [{ status: 'note', text: 'None. /init drafts an AGENTS.md.' }];
  },
};
