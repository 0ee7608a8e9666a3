import { existsSync } from 'node:fs';
import { type SandboxLayout, pinnedFolders } from './layout.ts';

/** The descriptor from which bubblewrap reads the system call filter. */
export const FILTER_FD = 9;

/** Arguments for `bwrap`. Every mount is on something that exists, so none leaves a placeholder behind. */
export function bubblewrapArguments(layout: SandboxLayout, needed: string[]): string[] {
  const { writable, readOnly, hidden, temp } = layout;
  const bind = (flag: string) => (path: string) => ({ path, words: [flag, path, path] });
  // The private /tmp would cover a workspace or a tool that lives in the real one.
  const underTemp = [...writable, ...readOnly, ...hidden.map(({ path }) => path), ...needed]
    .flatMap((path) => /^\/tmp\/[^/]+/.exec(path) ?? [])
    .filter((path) => !writable.includes('/tmp') && existsSync(path));
  const mounts = [
    { path: '/tmp', words: ['--bind', temp, '/tmp'] },
    ...[...new Set(underTemp)].map(bind('--ro-bind')),
    ...[...writable, ...pinnedFolders(layout)].map(bind('--bind-try')),
    ...readOnly.map(bind('--ro-bind-try')),
    ...hidden.map(({ path, isFolder }) => ({
      path,
      // A device cannot be opened on such a mount, so reading fails instead of finding nothing.
      words: isFolder ? ['--perms', '0111', '--tmpfs', path] : ['--ro-bind', '/dev/null', path],
    })),
  ];
  return [
    ...'--unshare-user --unshare-pid --unshare-ipc --cap-drop ALL'.split(' '),
    ...'--ro-bind / / --dev /dev --proc /proc'.split(' '),
    // A folder comes before what is in it, so the narrowest rule wins.
    ...mounts.toSorted((a, b) => a.path.length - b.path.length).flatMap(({ words }) => words),
    ...hidden.flatMap(({ path, isFolder }) => (isFolder ? ['--remount-ro', path] : [])),
    ...`--seccomp ${FILTER_FD} --`.split(' '),
  ];
}
