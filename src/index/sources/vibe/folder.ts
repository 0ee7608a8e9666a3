import { join } from 'node:path';
import { parse } from 'smol-toml';
import { fieldsOf, stringOf } from '../../../system/fields.ts';
import { expandHome } from '../../../system/locate.ts';
import { readSideFile } from '../json-file.ts';
import type { ReaderContext } from '../reader.ts';

/** Where Vibe keeps its sessions. */
export function sessionsFolder(context: ReaderContext): string {
  const home = expandHome(context.env.VIBE_HOME || '~/.vibe', context.paths.home);
  const config = join(home, 'config.toml');
  try {
    const chosen = stringOf(fieldsOf(parse(readSideFile(config, context)).session_logging).save_dir);
    if (chosen) return expandHome(chosen, context.paths.home);
  } catch {
    // The parser's message quotes the file, which may hold a key.
    context.warn(config, 'not valid TOML, so sessions are looked for in the usual folder');
  }
  return join(home, 'logs/session');
}
