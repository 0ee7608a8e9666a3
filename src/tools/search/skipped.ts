import { realpath } from 'node:fs/promises';
import { resolve } from 'node:path';
import { execa } from 'execa';
import type { ToolContext } from '../../protocol/tool.ts';
import { locate } from '../../system/locate.ts';
import { isWithin } from '../../system/within.ts';

type Reason = 'ignored' | 'binary' | 'unreadable' | 'links';

/** How paths are shown to the model, and which it may not see. */
type View = Pick<ToolContext, 'workspace' | 'hides'> & { home: string };

const MAX_NAMED = 5;
const MAX_KEPT = 1000;
const LINK_DEPTH = 5;
const LINK_SEARCH_MS = 2000;

/** How ripgrep's `--debug` and its error messages name what it passes over. */
const SKIP_MESSAGES: [Reason, RegExp][] = [
  ['ignored', /^rg: DEBUG\|.*?: ignoring (.+): Ignore\(IgnoreMatch\(Gitignore/],
  ['binary', /^rg: DEBUG\|.*?: ignoring (.+): found binary data/],
  ['unreadable', /^rg: (?!DEBUG\|)(.+?): .*\(os error \d+\)$/],
];

/** What a search of one folder left out, so that the model does not take a miss for an absence. */
export class Skipped {
  readonly #folder: string;
  readonly #view: View;
  readonly #paths: Record<Reason, string[]> = { ignored: [], binary: [], unreadable: [], links: [] };

  constructor(folder: string, view: View) {
    this.#folder = folder;
    this.#view = view;
  }

  /** Takes a line of ripgrep's stderr. Returns whether it named a skipped path. */
  noteLine(line: string): boolean {
    return SKIP_MESSAGES.some(([reason, message]) => {
      const path = message.exec(line)?.[1];
      if (path && this.#paths[reason].length < MAX_KEPT)
        this.#paths[reason].push(resolve(this.#folder, path));
      return path !== undefined;
    });
  }

  /** Links that lead out of the folder. Following them would need approval, and ripgrep does not list them. */
  async findLinks(): Promise<void> {
    // Only options that both GNU's and BSD's find have.
    const pruned = ['(', '-name', '.git', '-o', '-name', 'node_modules', ')', '-prune'];
    const args = ['.', '-maxdepth', String(LINK_DEPTH), ...pruned, '-o', '-type', 'l', '-print0'];
    const { stdout = '' } = await execa('/usr/bin/find', args, {
      cwd: this.#folder,
      extendEnv: false,
      timeout: LINK_SEARCH_MS,
      reject: false,
    });
    const real = await realpath(this.#folder);
    for (const name of stdout.split('\0').filter(Boolean).slice(0, MAX_KEPT)) {
      const link = resolve(this.#folder, name);
      const target = await realpath(link).catch(() => undefined);
      if (target && !isWithin(real, target)) this.#paths.links.push(link);
    }
  }

  /**
   * A line to follow the results, if there is anything to say.
   * Nearly every project has ignored and binary files, so those are named only when nothing was found.
   */
  note(found: boolean): string | undefined {
    const { workspace, home, hides } = this.#view;
    const { ignored, binary, unreadable } = this.#paths;
    const links = this.#paths.links.filter((link) => !ignored.some((path) => isWithin(path, link)));
    const groups = { links, unreadable, ...(found ? {} : { ignored, binary }) };
    const parts = Object.entries(groups).flatMap(([reason, paths]) => {
      const names = paths
        .filter((path) => !hides?.(path))
        .map((path) => locate(path, workspace, home).shown)
        .sort((a, b) => a.length - b.length);
      const more = names.length > MAX_NAMED ? ' and more' : '';
      return names.length > 0 ? `${reason}: ${names.slice(0, MAX_NAMED).join(', ')}${more}` : [];
    });
    return parts.length > 0 ? `[Not searched, unless path names them. ${parts.join('; ')}]` : undefined;
  }
}
