import { join } from 'node:path';
import { xdgDataHome } from '../agent-homes.ts';
import type { Reader } from '../reader.ts';
import { listDatabases } from './database.ts';
import { listJsonFiles } from './json-files.ts';

/** Builds other than releases have a database for each channel. */
const DATABASE_FILE = /^opencode(?:-.+)?\.db$/;

export const opencodeReader: Reader = {
  list(context) {
    const root = join(xdgDataHome(context), 'opencode');
    const sources = listDatabases(root, DATABASE_FILE, context.env.OPENCODE_DB, context);
    // The files outlast their migration to the database, which is then the one that is kept up to date.
    const migrated = new Set(sources.map((source) => source.name));
    return [...sources, ...listJsonFiles(root, migrated, context)];
  },
};
