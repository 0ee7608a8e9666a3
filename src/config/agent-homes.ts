import { homedir } from 'node:os';
import { resolve } from 'node:path';
import { expandHome } from '../system/locate.ts';
import type { Paths } from './paths.ts';

interface UserEnvironment {
  env: NodeJS.ProcessEnv;
  /** Without it, the home is the one that a program started with `env` would find. */
  paths?: Pick<Paths, 'home'>;
}

/** A relative setting counts from `cwd`, the folder that the agent runs in. */
export function claudeHome(user: UserEnvironment, cwd = '.'): string {
  return resolve(cwd, expandHome(user.env.CLAUDE_CONFIG_DIR || '~/.claude', homeOf(user)));
}

export function codexHome(user: UserEnvironment, cwd = '.'): string {
  return resolve(cwd, expandHome(user.env.CODEX_HOME || '~/.codex', homeOf(user)));
}

function homeOf({ env, paths }: UserEnvironment): string {
  return paths?.home ?? env.HOME ?? homedir();
}
