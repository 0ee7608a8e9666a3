import { resolve } from 'node:path';
import { expandHome } from '../system/locate.ts';
import type { Paths } from './paths.ts';

interface UserEnvironment {
  env: NodeJS.ProcessEnv;
  paths: Pick<Paths, 'home'>;
}

export function claudeHome({ env, paths }: UserEnvironment): string {
  return resolve(expandHome(env.CLAUDE_CONFIG_DIR || '~/.claude', paths.home));
}

export function codexHome({ env, paths }: UserEnvironment): string {
  return resolve(expandHome(env.CODEX_HOME || '~/.codex', paths.home));
}
