import { resolve } from 'node:path';
import { UserError } from '../../system/errors.ts';
import { oneLine } from '../../system/text.ts';
import type { UndoFeature } from '../../workspace/undo/feature.ts';
import { commitOf, type Git, gitIn } from '../../workspace/worktrees/git.ts';

/** Without one, the first of these that has changes: the session, the working tree, the branch. */
export type ReviewScope = { type: 'uncommitted' } | { type: 'base' | 'commit'; revision: string };

export interface ChangedFile {
  name: string;
  /** Where it may be. A heading of the session's diff can be read in more than one way. */
  paths: string[];
  diff(): Promise<string>;
}

export interface ReviewChanges {
  /** Follows the word "review". */
  subject: string;
  files: ChangedFile[];
}

export interface ChangeSources {
  workspace: string;
  env: NodeJS.ProcessEnv;
  undo: Pick<UndoFeature, 'diff'>;
}

/** No program that the repository names is run, and a very large file counts as binary. */
const DIFF = [
  '-c',
  'core.bigFileThreshold=2m',
  '--no-optional-locks',
  'diff',
  '--no-ext-diff',
  '--no-textconv',
  '--no-color',
  '--no-renames',
  '--submodule=short',
];
const DEFAULT_BRANCHES = ['origin/HEAD', 'main', 'master'];
const SEPARATOR = ' · ';

/** Throws a `UserError` if there is nothing to review. */
export async function changesToReview(
  scope: ReviewScope | undefined,
  sources: ChangeSources,
): Promise<ReviewChanges> {
  const { workspace, env } = sources;
  const own = scope ? [] : await sessionFiles(sources);
  if (own.length > 0) return { subject: "this session's changes", files: own };

  const git = gitIn(workspace, env, { mayExitWith: 1 });
  await git('rev-parse', '--show-toplevel').catch((error: UserError) => {
    const cause = error.message.includes('not a git repository')
      ? 'this folder is not in a git repository.'
      : error.message;
    throw new UserError(
      `There is nothing to review: ${scope ? '' : 'this session has changed no files, and '}${cause}`,
    );
  });
  const named = await inRepository(scope ?? { type: 'uncommitted' }, git, workspace);
  if (named.files.length > 0) return named;
  if (scope) throw new UserError(`There is nothing to review in ${named.subject}.`);

  for (const revision of DEFAULT_BRANCHES) {
    const branch = await inRepository({ type: 'base', revision }, git, workspace).catch(() => undefined);
    if (branch?.files.length) return branch;
    if (branch) break;
  }
  throw new UserError(
    'There is nothing to review: no changes in this session, the working tree or this branch. Try /review --base BRANCH or --commit SHA.',
  );
}

async function sessionFiles({ workspace, undo }: ChangeSources): Promise<ChangedFile[]> {
  const { diffs } = await undo.diff('', true);
  return diffs.map((diff) => {
    const [heading = ''] = diff.split('\n', 1);
    const parts = heading.split(SEPARATOR);
    const names = parts.map((_, at) => unquoted(parts.slice(0, at + 1).join(SEPARATOR)));
    return { name: heading, paths: names.map((name) => resolve(workspace, name)), diff: async () => diff };
  });
}

/** A name with control characters is written as JSON. */
function unquoted(name: string): string {
  try {
    return name.startsWith('"') ? String(JSON.parse(name)) : name;
  } catch {
    return name;
  }
}

/** Only what is under the workspace. The index and the object store are left alone. */
async function inRepository(scope: ReviewScope, git: Git, workspace: string): Promise<ReviewChanges> {
  const { subject, range } = await rangeOf(scope, git);
  const [tracked, untracked] = await Promise.all([
    git(...DIFF, '--relative', '--name-only', '-z', ...range, '--'),
    scope.type === 'commit' ? '' : git('ls-files', '--others', '--exclude-standard', '-z'),
  ]);
  const filesOf = (listing: string, argsFor: (name: string) => string[]): ChangedFile[] =>
    listing
      .split('\0')
      // A repository inside this one is listed as a folder.
      .filter((name) => name !== '' && !name.endsWith('/'))
      .map((name) => ({
        name,
        paths: [resolve(workspace, name)],
        diff: () => git(...DIFF, ...argsFor(name)),
      }));
  const files = [
    ...filesOf(tracked, (name) => ['--relative', ...range, '--', ...exactly(name)]),
    ...filesOf(untracked, (name) => ['--no-index', '--', '/dev/null', name === '-' ? './-' : name]),
  ];
  return { subject, files };
}

async function rangeOf(scope: ReviewScope, git: Git): Promise<{ subject: string; range: string[] }> {
  const orEmpty = async (revision: string): Promise<string> =>
    (await commitOf(git, revision)) ?? git('hash-object', '-t', 'tree', '/dev/null');
  if (scope.type === 'uncommitted')
    return { subject: 'the uncommitted changes', range: [await orEmpty('HEAD')] };

  const name = oneLine(scope.revision);
  const commit = !scope.revision.startsWith('-') && (await commitOf(git, scope.revision));
  if (!commit) throw new UserError(`There is no branch or commit called "${name}".`);
  if (scope.type === 'commit')
    return { subject: `commit ${name}`, range: [await orEmpty(`${commit}^`), commit] };
  const parting = await git('merge-base', commit, 'HEAD').catch(() => {
    throw new UserError(`This branch shares no history with ${name}.`);
  });
  return { subject: `the changes since ${name}`, range: [parting] };
}

/** A pathspec for one file. If it has replaced a folder, the name alone would take in what that held. */
function exactly(name: string): string[] {
  return [`:(literal)${name}`, `:(literal,exclude)${name}/`];
}
