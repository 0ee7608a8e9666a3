import { join } from 'node:path';
import type { Machine } from '../../registry/descriptor.ts';

export function claudeHome({ env, paths }: Machine): string {
  return env.CLAUDE_CONFIG_DIR || join(paths.home, '.claude');
}

export function codexHome({ env, paths }: Machine): string {
  return env.CODEX_HOME || join(paths.home, '.codex');
}
