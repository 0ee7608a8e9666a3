import { execFileSync } from 'node:child_process';
import { copyFileSync, existsSync } from 'node:fs';
import { delimiter, resolve } from 'node:path';
import { liveSessions } from '../../src/host/sessions.ts';
import type { SessionLink } from '../../src/protocol/live.ts';
import type { SessionFlags } from '../../src/protocol/target.ts';
import { selfCommand } from '../../src/system/program.ts';
import { configurePeers } from '../../test/support/peer-setup.ts';
import { createTempHome, type TempHome } from '../../test/support/temp-home.ts';
import { hostsIn, signal } from '../soak/processes.ts';

const PEERS = ['claude', 'codex', 'opencode', 'gemini', 'pi'];

export interface Contender {
  name: string;
  command: string[];
  temp: TempHome;
}

function locate(name: string): string | undefined {
  return (process.env.PATH ?? '')
    .split(delimiter)
    .map((folder) => resolve(folder, name))
    .find(existsSync);
}

export const installedPeers = (): string[] => PEERS.filter(locate);

/** An agent with a temporary home and a repository of its own, pointed at the scripted model. */
export function prepare(name: string, modelUrl: string): Contender {
  const temp = createTempHome(`baton-bench-${name}-`);
  process.on('exit', () => {
    for (const { pid } of hostsIn(temp.root)) signal(pid, 'SIGKILL');
    temp.remove();
  });
  temp.write('README.md', '# Bench\n');
  temp.env.COLORTERM = 'truecolor';
  execFileSync('git', ['init', '-q'], { cwd: temp.workspace, env: temp.env });
  if (name !== 'baton') {
    configurePeers(temp, modelUrl, [temp.workspace]);
    return { name, command: [locate(name)!], temp };
  }
  Object.assign(temp.env, { BATON_MODEL: 'scripted', BATON_BASE_URL: `${modelUrl}/v1` });
  const { command, args } = selfCommand();
  // A Node of its own, or the benchmark's processes would take a share of its proportional memory.
  const node = resolve(temp.root, 'node');
  copyFileSync(command, node);
  return { name, command: [node, ...args], temp };
}

/** Opens a session in a host, which stays live for as long as this process is its client. */
export function holdSession({ temp }: Contender, flags: SessionFlags = {}): Promise<SessionLink> {
  // A host starts in its client's folder.
  process.chdir(temp.workspace);
  return new Promise((resolve, reject) => {
    const link = liveSessions(temp.env).link({ flags }, (event) => {
      if (event.type === 'session' || (event.type === 'snapshot' && event.view.info)) resolve(link);
      if (event.type === 'closed') reject(new Error(event.error ?? 'The session closed.'));
    });
  });
}
