import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { PlanEditor } from '../../permissions/plan-review.ts';
import type { UserTerminal } from '../../protocol/agent.ts';
import { UserError } from '../../system/errors.ts';

/** The client's shell picks the editor, since a host may have been started from another environment. */
const OPEN_EDITOR = `eval "\${VISUAL:-\${EDITOR:-vi}}" '"$1"'`;

/** Edits a plan in the terminal of the client that is attached. */
export function planEditor(terminal: UserTerminal): PlanEditor {
  return {
    isAvailable: () => terminal.isAttached(),
    async edit(plan, signal) {
      const folder = await mkdtemp(join(tmpdir(), 'baton-'));
      try {
        const file = join(folder, 'plan.md');
        await writeFile(file, `${plan}\n`, { mode: 0o600 });
        const launch = { command: '/bin/sh', args: ['-c', OPEN_EDITOR, 'sh', file], cwd: folder };
        const { exitCode } = await terminal.run(launch, signal);
        if (exitCode !== 0)
          throw new UserError('The plan is unchanged, since your editor failed. VISUAL or EDITOR names it.');
        return await readFile(file, 'utf8');
      } finally {
        await rm(folder, { recursive: true, force: true });
      }
    },
  };
}
