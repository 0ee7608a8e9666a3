import { delimiter, isAbsolute, join } from 'node:path';
import { execa } from 'execa';
import { oneLine } from '../../system/text.ts';
import { isOnPath } from '../../system/program.ts';
import { isWithin } from '../../system/within.ts';
import { realPath } from '../real-path.ts';
import { socketFilter } from './seccomp.ts';

export const SANDBOX_EXEC = '/usr/bin/sandbox-exec';
const INSTALL =
  'Install bubblewrap and util-linux, for example with "sudo apt install bubblewrap util-linux".';
const NAMESPACES =
  'It needs user namespaces: check the sysctl user.max_user_namespaces, the AppArmor profile for bwrap on Ubuntu, or the seccomp profile of your container.';

/** `PATH` without the folders in which a confined command could put a program of its own for baton to run. */
export async function trustedPath(env: NodeJS.ProcessEnv, writable: string[]): Promise<string> {
  const named = (env.PATH ?? '').split(delimiter).filter(isAbsolute);
  const folders = await Promise.all(named.map(realPath));
  const kept = folders.filter((folder) => !writable.some((root) => isWithin(root, folder)));
  return kept.join(delimiter) || '/usr/bin:/bin';
}

export async function locate(program: string, path: string): Promise<string | undefined> {
  for (const folder of path.split(delimiter))
    if (await isOnPath(program, { PATH: folder })) return join(folder, program);
  return undefined;
}

/** Why commands cannot be confined here, and the remedy. Tries the sandbox, since being installed proves little. */
export async function sandboxProblem(
  env: NodeJS.ProcessEnv,
  { workspace, home }: { workspace: string; home: string },
): Promise<string | undefined> {
  if (isWithin(workspace, home))
    return "The workspace holds your whole home folder. Start baton in a project's folder.";
  const PATH = await trustedPath(env, [workspace]);
  const failureOf = async (program: string, args: string[]): Promise<string | undefined> => {
    const options = { cwd: '/', env: { PATH }, extendEnv: false, reject: false, timeout: 10_000 };
    const { failed, stderr, shortMessage } = await execa(program, [...args, '/bin/sh', '-c', ':'], options);
    return failed ? `It does not start (${oneLine(stderr || shortMessage || '', 200)}).` : undefined;
  };
  if (process.platform === 'darwin') return failureOf(SANDBOX_EXEC, ['-p', '(version 1)(allow default)']);
  if (!socketFilter(process.arch)) return `It needs an x64 or arm64 processor, not ${process.arch}.`;
  const [bwrap, nsenter] = await Promise.all([locate('bwrap', PATH), locate('nsenter', PATH)]);
  if (!bwrap || !nsenter) return `${bwrap ? 'nsenter' : 'bwrap'} is missing. ${INSTALL}`;
  const trial = '--unshare-user --unshare-net --unshare-pid --ro-bind / / --dev /dev --proc /proc';
  const failure = await failureOf(bwrap, trial.split(' '));
  return failure && `${failure} ${NAMESPACES}`;
}
