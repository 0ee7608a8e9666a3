import { existsSync } from 'node:fs';
import { basename, join, relative, resolve } from 'node:path';
import type { Database } from 'better-sqlite3';
import { type Paths, WORKTREES } from '../../config/paths.ts';
import type { FileMatch, HistoryQuery } from '../../protocol/history.ts';
import { UsageError } from '../../system/errors.ts';
import { expandHome } from '../../system/locate.ts';
import { findRepositoryRoot } from '../../system/repository.ts';
import { followLinks, MAX_PATH_LENGTH, projectPath } from './project-path.ts';

/** Starts at a definite place, unlike `src/tax.ts` and `tax.ts`. */
const ANCHORED = /^(?:\/|(?:~|\.\.?)(?:\/|$))/;

/** Ranges and `instr` rather than LIKE or GLOB, so that no character of a path is a pattern. */
const startsWith = (column: string, start: string): string =>
  `(${column} >= ${start} AND ${column} < ${start} || char(1114111))`;
/** The file or what is in the folder, also in a worktree of baton's that has been removed with its record. */
const AT_PATH = `path = @path OR ${startsWith('path', '@inside')} OR (${startsWith('path', '@worktrees')}
  AND instr(substr(path, length(@worktrees) + instr(substr(path, length(@worktrees) + 1), '/')) || '/', @inProject) = 1)`;
const BY_ENDING = `name = @name AND substr('/' || path, -length(@ending)) = @ending`;
const BEING_TYPED = `${startsWith('path', '@path')} OR (${startsWith('name', '@name')} AND instr('/' || path, @ending))`;

type Row = [session: number, path: string, changed: number, at: number, files: number];
/** A condition on `file_uses`, and its values. */
type Lookup = [condition: string, values: object];

/** Finds the sessions that changed or read a file. */
export class FileSearch {
  readonly #db: Database;
  readonly #paths: Paths;

  constructor(db: Database, paths: Paths) {
    this.#db = db;
    this.#paths = paths;
  }

  /** By session key: those that changed it first, and then the latest first. */
  find(file: string, query: HistoryQuery, limit = -1): Map<number, FileMatch> {
    if (file.trim() === '' || file.length > MAX_PATH_LENGTH || file.includes('\0'))
      throw new UsageError('Give the path or name of a file or folder, such as src/tax.ts.');
    // Chosen before the filters apply, so that they never change which file is meant.
    const lookup = this.#lookups(file, query).find(([condition, values]) =>
      this.#db.prepare(`SELECT 1 FROM file_uses WHERE ${condition}`).get(values),
    );
    const rows = lookup ? this.#rows(lookup, query, limit) : [];
    return new Map(
      rows.map(([key, path, changed, at, files]) => [
        key,
        { path, action: changed ? 'changed' : 'read', at, others: files - 1 },
      ]),
    );
  }

  /** What may be meant, likeliest first: from the current folder, from the project's root, or anywhere. */
  #lookups(file: string, { here = process.cwd(), asYouType }: HistoryQuery): Lookup[] {
    const root = findRepositoryRoot(here) ?? here;
    const project = projectPath(root);
    const worktrees = `${join(followLinks(this.#paths.dataDir), WORKTREES, basename(project))}-`;
    const placeFrom = (folder: string): string => resolve(folder, expandHome(file, this.#paths.home));
    const ending = join('/', file).normalize();
    const byName = { name: basename(ending), ending };
    const typing: Lookup[] = asYouType
      ? [[BEING_TYPED, { ...byName, path: projectPath(placeFrom(here)) }]]
      : [];

    const lookups: Lookup[] = [];
    for (const folder of new Set(ANCHORED.test(file) ? [here] : [here, root])) {
      const path = projectPath(placeFrom(folder));
      const inProject = join('/', relative(project, path), '/');
      const isOutside = relative(project, path).startsWith('../');
      lookups.push([
        AT_PATH,
        { path, inside: join(path, '/'), inProject, worktrees: isOutside ? null : worktrees },
      ]);
      // Another project's file of the same name is no answer about one that is here.
      if (existsSync(placeFrom(folder))) return lookups;
    }
    return ANCHORED.test(file) ? [...lookups, ...typing] : [...lookups, [BY_ENDING, byName], ...typing];
  }

  /** A sub-agent's session is listed nowhere else, but its changes are changes too. */
  #rows([condition, values]: Lookup, { agent, workspace, since }: HistoryQuery, limit: number): Row[] {
    // Beside max(), SQLite gives the other columns of the row that has it.
    return this.#db
      .prepare<[object], Row>(
        `SELECT session, path, changed, at, files FROM (
           SELECT session, path, changed, at, count(*) AS files, max((changed << 50) + at) AS rank
           FROM file_uses WHERE (${condition}) AND at >= @since GROUP BY +session
         ) JOIN sessions ON key = session
         WHERE (listed OR changed) AND (@agent IS NULL OR agent = @agent)
           AND (@folder IS NULL OR instr(workspace || '/', @folder) = 1)
         ORDER BY rank DESC LIMIT @limit`,
      )
      .raw()
      .all({
        ...values,
        agent: agent ?? null,
        folder: workspace?.replace(/\/*$/, '/') ?? null,
        since: since ?? 0,
        limit,
      });
  }
}
