import { spawnSync } from 'node:child_process';
import { dirname } from 'node:path';
import { type BytePath, onDisk } from './version.ts';

const MAX_MS = 10_000;
const MAX_OUTPUT_BYTES = 2 ** 27;

/** What git tracks under a folder, and the folders on the way. Nothing without git or a repository. */
export function trackedUnder(folder: BytePath, env: NodeJS.ProcessEnv): Set<BytePath> {
  // The repository may be untrusted, so it gets no chance to start a monitor or a transport, or to supply git.
  const args = ['-C', onDisk(folder).toString(), '-c', 'core.fsmonitor=', 'ls-files', '-z'];
  const { status, stdout } = spawnSync('git', args, {
    cwd: '/',
    env: { PATH: env.PATH, HOME: env.HOME, GIT_ALLOW_PROTOCOL: 'none' },
    encoding: 'latin1',
    timeout: MAX_MS,
    maxBuffer: MAX_OUTPUT_BYTES,
  });
  const tracked = new Set([folder]);
  for (const name of status === 0 ? stdout.split('\0').slice(0, -1) : []) {
    for (let path = `${folder}/${name}`; !tracked.has(path); path = dirname(path)) tracked.add(path);
  }
  return tracked;
}
