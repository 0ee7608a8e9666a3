import { join } from 'node:path';
import type { ReaderContext } from './reader.ts';

type Place = Pick<ReaderContext, 'env' | 'paths'>;

export function claudeHome({ env, paths }: Place): string {
  return env.CLAUDE_CONFIG_DIR || join(paths.home, '.claude');
}

export function codexHome({ env, paths }: Place): string {
  return env.CODEX_HOME || join(paths.home, '.codex');
}
