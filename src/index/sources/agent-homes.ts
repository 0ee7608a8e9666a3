import { isAbsolute, join } from 'node:path';
import type { LocalMachine } from '../../registry/descriptor.ts';

/** The XDG standard says to ignore a relative path. */
export function xdgDataHome({ env: { XDG_DATA_HOME: chosen = '' }, paths }: LocalMachine): string {
  return isAbsolute(chosen) ? chosen : join(paths.home, '.local/share');
}

/** Where VS Code and its forks keep their data, on Linux and on macOS. */
export function editorDataFolders({ env, paths }: LocalMachine): string[] {
  return [
    env.XDG_CONFIG_HOME || join(paths.home, '.config'),
    join(paths.home, 'Library/Application Support'),
  ];
}
