import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import type { Feature, SessionHost } from '../protocol/feature.ts';

const TIMEOUT_MS = 5000;

/** Keeps `info.branch` up to date. The session asks git, since the screen may be on another machine. */
export function branchFeature(host: SessionHost, env: NodeJS.ProcessEnv): Feature {
  let looking = Promise.resolve();
  let isClosed = false;

  /** One at a time, so that an older answer never replaces a newer one. */
  function look(): void {
    looking = looking.then(async () => {
      if (isClosed) return;
      const branch = await branchOf(host.info.workspace, env).catch(() => undefined);
      if (!isClosed && branch !== host.info.branch) host.update({ branch });
    });
  }

  return {
    open: look,
    observe(event) {
      if (event.type !== 'item') return;
      const { item } = event;
      // The user may have switched in another terminal, and any command may switch.
      if (item.type === 'user' || (item.type === 'tool' && item.name === 'bash')) look();
    },
    async close() {
      isClosed = true;
    },
  };
}

/** Fails outside a repository or on a detached HEAD. Loading execa here would delay the first request. */
async function branchOf(cwd: string, env: NodeJS.ProcessEnv): Promise<string | undefined> {
  const options = { cwd, env, timeout: TIMEOUT_MS };
  const { stdout } = await promisify(execFile)('git', ['symbolic-ref', '--short', 'HEAD'], options);
  return stdout.trim();
}
