import { isAbsolute, join, resolve } from 'node:path';
import { findFiles } from '../files.ts';
import type { Reader } from '../reader.ts';
import { databaseSources } from '../store-database.ts';
import { listDatabase } from './database.ts';
import { listJsonFiles } from './json-files.ts';

/** Builds other than releases have a database for each channel. */
const DATABASE_FILE = /^opencode(?:-.+)?\.db$/;

export const opencodeReader: Reader = {
  list(context) {
    const { XDG_DATA_HOME: data = '', OPENCODE_DB: chosen } = context.env;
    const root = join(isAbsolute(data) ? data : join(context.paths.home, '.local/share'), 'opencode');
    const paths = new Set(findFiles(root, 0, DATABASE_FILE, context).map((file) => file.path));
    if (chosen) paths.add(resolve(root, chosen));

    const sources = [...paths].flatMap((path) => databaseSources(path, context, listDatabase));
    // The files outlast their migration to the database, which is then the one that is kept up to date.
    const migrated = new Set(sources.map((source) => source.name));
    return [...sources, ...listJsonFiles(root, migrated, context)];
  },
};
