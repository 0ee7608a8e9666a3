import { execa } from 'execa';
import { oneLine } from '../../../system/text.ts';
import { type Launcher, launchers } from '../../../system/launchers.ts';
import { isOnPath } from '../../../system/preflight.ts';
import type { Check, Finding } from './check.ts';

const TIMEOUT_MS = 15_000;
const OTHERS = Object.values(launchers).filter((launcher) => launcher !== launchers.baton);

export const agentsCheck: Check = {
  name: 'Agents',
  run: ({ env }) => Promise.all(OTHERS.map((launcher) => examine(launcher, env))),
};

async function examine({ label, command, install }: Launcher, env: NodeJS.ProcessEnv): Promise<Finding> {
  if (!(await isOnPath(command, env)))
    return { status: 'note', text: `${label} is not installed: ${install}` };
  const options = {
    env,
    extendEnv: false,
    stdin: 'ignore',
    reject: false,
    timeout: TIMEOUT_MS,
    killSignal: 'SIGKILL',
  } as const;
  const { failed, stdout, stderr } = await execa(command, ['--version'], options);
  if (failed)
    return { status: 'problem', text: `"${command} --version" fails. Install it again: ${install}` };
  // Without a terminal, pi prints its version on stderr.
  const printed = stdout || stderr;
  return { status: 'ok', text: `${label} ${/\d+\.\d+\S*/.exec(printed)?.[0] ?? oneLine(printed)}` };
}
