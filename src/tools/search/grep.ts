import { dirname, relative } from 'node:path';
import { z } from 'zod';
import { plural } from '../../system/text.ts';
import type { Tool } from '../../protocol/tool.ts';
import { defineTool, MAX_OUTPUT } from '../define-tool.ts';
import { statFileOrFolder, locate, notFound } from '../../system/locate.ts';
import { titled } from '../title.ts';
import { globMatcher, narrowingFlags } from './matcher.ts';
import { listResults, searchedIn } from './results.ts';
import { ripgrep } from './ripgrep.ts';
import { Skipped } from './skipped.ts';
import { pathSchema } from '../../system/path-schema.ts';

const MAX_MATCHES = 200;
/** Leaves room for the match that crosses it. */
const MAX_LISTING = MAX_OUTPUT - 5000;
const FLAGS = [
  '--line-number',
  '--with-filename',
  '--no-heading',
  '--crlf',
  '--engine=auto',
  '--max-columns=300',
  '--max-columns-preview',
];

export function grepTool(home: string): Tool {
  return defineTool({
    name: 'grep',
    description:
      'Search file contents with a ripgrep regex; start it with (?i) to ignore case. Returns file:line:text. Skips ignored files.',
    schema: z.object({
      pattern: z.string().min(1).max(10_000),
      path: pathSchema.optional().describe('File or folder'),
      glob: pathSchema.optional().describe('Only these files, e.g. *.py'),
    }),
    effect: 'read',
    access: ({ path = '.' }, workspace) => ({ paths: [locate(path, workspace, home).absolute] }),
    async run({ pattern, path = '.', glob }, { workspace, signal, hides }) {
      const root = locate(path, workspace, home);
      const stats = await statFileOrFolder(root);
      if (!stats) throw await notFound(root);
      const cwd = stats.isDirectory() ? root.absolute : dirname(root.absolute);
      const wanted = fileFilter(glob, cwd, workspace);

      const found: { file: string; line: string }[] = [];
      let size = 0;
      const take = (record: string): boolean => {
        // A binary file that was named outright gets a remark in place of its lines.
        const [absolute = '', text] = record.includes('\0') ? record.split('\0') : [root.absolute];
        if (!wanted(absolute) || hides?.(absolute)) return true;
        if (found.length === MAX_MATCHES || size > MAX_LISTING) return false;
        const file = locate(absolute, workspace, home).shown;
        const line = `${file}:${text?.trimEnd() ?? ' binary file matches'}`;
        found.push({ file, line });
        size += line.length + 1;
        return true;
      };
      const args = [...FLAGS, ...narrowingFlags(glob ?? ''), '--regexp', pattern, '--', root.absolute];
      const skipped = new Skipped(cwd, { workspace, home, hides });
      const [complete] = await Promise.all([
        ripgrep({ args, cwd, home, signal, separator: '\n', skipped, take }),
        stats.isDirectory() && skipped.findLinks(),
      ]);

      const lines = found
        .sort((a, b) => Number(a.file > b.file) - Number(a.file < b.file))
        .map(({ line }) => line);
      return {
        output: listResults(lines, !complete, skipped.note(found.length > 0)),
        summary: complete ? plural(lines.length, 'match', 'matches') : `${lines.length}+ matches`,
      };
    },
    title: ({ pattern, path, glob }, result, workspace) =>
      titled(`"${pattern}"${searchedIn(path, workspace, home)}${glob ? ` (${glob})` : ''}`, result?.summary),
  });
}

/** Models write the glob from the searched folder, from the workspace or from the root, and mean the same. */
function fileFilter(glob: string | undefined, folder: string, workspace: string): (file: string) => boolean {
  if (!glob) return () => true;
  const matches = globMatcher(glob);
  return (file) => {
    const spellings = [relative(folder, file), relative(workspace, file), file];
    return glob.startsWith('!') ? spellings.every(matches) : spellings.some(matches);
  };
}
