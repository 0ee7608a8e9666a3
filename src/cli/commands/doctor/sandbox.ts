import { realPath } from '../../../permissions/real-path.ts';
import { sandboxProblem } from '../../../permissions/sandbox/availability.ts';
import type { Check } from './check.ts';

export const sandboxCheck: Check = {
  name: 'Sandbox',
  async run({ env, workspace, paths, live }) {
    const folders = { workspace: await realPath(workspace), home: await realPath(paths.home) };
    const problem = await sandboxProblem(env, folders);
    if (!problem) return [{ status: 'ok', text: 'It starts here, for --approval sandbox.' }];
    const wanted = (await live().catch(() => undefined))?.settings.approval === 'sandbox';
    return [{ status: wanted ? 'problem' : 'note', text: `Not available. ${problem}` }];
  },
};
