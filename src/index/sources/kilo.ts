import { isAbsolute, join, resolve } from 'node:path';
import { findFiles } from './files.ts';
import { listDatabase } from './opencode/database.ts';
import type { Reader } from './reader.ts';
import { databaseSources } from './store-database.ts';

/** Kilo is built on OpenCode, and keeps the same tables. */
export const kiloReader: Reader = {
  list(context) {
    const { XDG_DATA_HOME: data = '', KILO_DB: chosen } = context.env;
    const root = join(isAbsolute(data) ? data : join(context.paths.home, '.local/share'), 'kilo');
    const paths = new Set(findFiles(root, 0, /^kilo(?:-.+)?\.db$/, context).map((file) => file.path));
    if (chosen) paths.add(resolve(root, chosen));
    return [...paths].flatMap((path) => databaseSources(path, context, listDatabase));
  },
};
