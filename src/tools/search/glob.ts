import { join } from 'node:path';
import { z } from 'zod';
import { UserError } from '../../system/errors.ts';
import { plural } from '../../system/text.ts';
import type { Tool } from '../../protocol/tool.ts';
import { defineTool } from '../define-tool.ts';
import { statFileOrFolder, locate, type LocatedPath } from '../../system/locate.ts';
import { titled } from '../title.ts';
import { globMatcher, splitGlob } from './matcher.ts';
import { listResults, searchedIn } from './results.ts';
import { ripgrep } from './ripgrep.ts';
import { Skipped } from './skipped.ts';
import { pathSchema } from '../../system/path-schema.ts';

const MAX_SHOWN = 200;
const MAX_COLLECTED = 10_000;

const schema = z.object({ pattern: pathSchema.min(1), path: pathSchema.optional() });

export function globTool(home: string): Tool {
  /** The pattern may lead out of `path`, so approval must judge the folder that is really listed. */
  function rootOf({ pattern, path = '.' }: z.infer<typeof schema>, workspace: string): LocatedPath {
    const start = locate(path, workspace, home).absolute;
    return locate(locate(splitGlob(pattern).folder, start, home).absolute, workspace, home);
  }

  return defineTool({
    name: 'glob',
    description:
      'List files matching a glob such as src/**/*.{ts,tsx}, under path or the workspace. A pattern with no slash matches names at any depth. Skips ignored files.',
    schema,
    effect: 'read',
    access: (args, workspace) => ({ paths: [rootOf(args, workspace).absolute] }),
    async run(args, { workspace, signal, hides }) {
      const root = rootOf(args, workspace);
      if (!(await statFileOrFolder(root))?.isDirectory()) {
        throw new UserError(`There is no folder ${root.shown}. Search from one further up.`);
      }
      const matches = globMatcher(splitGlob(args.pattern).rest);
      const found: string[] = [];
      const take = (file: string): boolean =>
        !matches(file) || hides?.(join(root.absolute, file)) || found.push(file) < MAX_COLLECTED;
      const skipped = new Skipped(root.absolute, { workspace, home, hides });
      const [complete] = await Promise.all([
        ripgrep({ args: ['--files'], cwd: root.absolute, home, signal, separator: '\0', skipped, take }),
        skipped.findLinks(),
      ]);

      const shown = shallowest(found, MAX_SHOWN).map((file) => join(root.shown, file));
      const note = skipped.note(found.length > 0);
      return {
        output: listResults(shown.sort(), !complete || found.length > shown.length, note),
        summary: complete ? plural(found.length, 'file') : `${found.length}+ files`,
      };
    },
    title: ({ pattern, path }, result, workspace) =>
      titled(pattern + searchedIn(path, workspace, home), result?.summary),
  });
}

/** When not all can be shown, those nearest the top say most about a project. */
function shallowest(files: string[], limit: number): string[] {
  return files
    .sort()
    .map((file) => ({ file, depth: file.split('/').length }))
    .sort((a, b) => a.depth - b.depth)
    .slice(0, limit)
    .map(({ file }) => file);
}
