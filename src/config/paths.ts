import { homedir } from 'node:os';
import { isAbsolute, join, resolve } from 'node:path';
import { expandHome } from '../system/locate.ts';

export interface Paths {
  /** The user's home folder, where other agents keep their histories. */
  home: string;
  configDir: string;
  /** The user's own `config.yaml`. */
  configFile: string;
  dataDir: string;
  sessionsDb: string;
  indexDb: string;
}

/** The folder in `dataDir` for team members' checkouts. They are projects, not baton's own files. */
export const WORKTREES = 'worktrees';

/** Where baton keeps its files: the XDG folders, or all in `BATON_HOME`. Creates nothing. */
export function locatePaths(env: NodeJS.ProcessEnv): Paths {
  const home = env.HOME || homedir();
  const folder = (xdg: string | undefined, fallback: string): string => {
    if (env.BATON_HOME) return resolve(expandHome(env.BATON_HOME, home));
    // The XDG specification says to ignore a relative path.
    return join(xdg && isAbsolute(xdg) ? xdg : join(home, fallback), 'baton');
  };
  const dataDir = folder(env.XDG_DATA_HOME, '.local/share');
  const configDir = folder(env.XDG_CONFIG_HOME, '.config');
  return {
    home,
    configDir,
    configFile: join(configDir, 'config.yaml'),
    dataDir,
    sessionsDb: join(dataDir, 'baton.db'),
    indexDb: join(dataDir, 'index.db'),
  };
}
