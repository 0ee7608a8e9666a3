import { execFileSync } from 'node:child_process';

const IDENTITY = ['-c', 'user.name=Test', '-c', 'user.email=test@example.invalid'];

export function git(folder: string, ...args: string[]) {
  const env = { PATH: '/usr/bin:/bin' };
  return execFileSync('git', ['-C', folder, ...IDENTITY, ...args], {
    env,
    encoding: 'utf8',
    stdio: 'pipe',
  }).trim();
}

export function commitAll(folder: string) {
  git(folder, 'add', '.');
  git(folder, 'commit', '--allow-empty', '-m', 'Work');
}

export function initRepository(folder: string) {
  git(folder, 'init', '--initial-branch=main');
  commitAll(folder);
}
