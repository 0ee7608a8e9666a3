import { join } from 'node:path';
import { xdgDataHome } from './agent-homes.ts';
import { listDatabases } from './opencode/database.ts';
import type { Reader } from './reader.ts';

/** Kilo is built on OpenCode, and keeps the same tables. */
export const kiloReader: Reader = {
  list: (context) =>
    listDatabases(join(xdgDataHome(context), 'kilo'), /^kilo(?:-.+)?\.db$/, context.env.KILO_DB, context),
};
