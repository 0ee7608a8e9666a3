import { existsSync } from 'node:fs';
import { relative, resolve } from 'node:path';
import type { Supervisor } from '../agents/supervisor.ts';
import type { EventOf } from '../protocol/event.ts';
import type { SessionHost, SlashCommand } from '../protocol/feature.ts';
import { oneLine } from '../system/text.ts';
import type { UndoFeature } from '../workspace/undo/feature.ts';
import { changesIn, describeStatus, diffsOf, holdsWork, snapshot } from '../workspace/worktrees/changes.ts';
import type { Worktree } from '../config/worktree-records.ts';
import type { Worktrees } from '../agents/worktrees.ts';

interface DiffOptions {
  undo: UndoFeature;
  worktrees: Worktrees;
  supervisor: Supervisor;
  /** Absent if the client has no pager. The changes then go into the transcript. */
  page?(event: EventOf<'page'>): void;
}

/** `/diff`: what this session and its agents changed, here and in worktrees. */
export function diffCommand(host: SessionHost, options: DiffOptions): SlashCommand {
  const { undo, worktrees, supervisor, page } = options;

  async function inWorktree(worktree: Worktree): Promise<string[]> {
    const changes = await changesIn(worktree, worktrees.env);
    if (!holdsWork(changes)) return [];
    const tree = await snapshot(worktree, changes, worktrees.env);
    const heading = `Worktree ${worktree.name}: ${describeStatus(changes)}`;
    return [heading, ...(await diffsOf(worktree, changes, tree, worktrees.env))];
  }

  async function gather(given: string): Promise<{ diffs: string[]; remarks: string[] }> {
    const { own } = worktrees;
    const path = resolve(host.info.workspace, given);
    const { worktreeNamed } = await import('./worktrees/land.ts');
    const named = given ? await worktreeNamed(given, options) : undefined;
    // A member's short name gives way to a folder of that name.
    if (named && (named.name === given || !existsSync(path)))
      return { diffs: await inWorktree(named), remarks: [] };

    const here = own
      ? { diffs: await inWorktree(own), remarks: [] }
      : await undo.diff(given, page !== undefined);
    if (given) {
      const inside = own && relative(own.root, path);
      const isMeant = (diff: string): boolean =>
        !inside || diff.startsWith(`${inside}/`) || diff.startsWith(`${inside} · `);
      return { ...here, diffs: here.diffs.filter(isMeant) };
    }
    const theirs = await Promise.all(supervisor.worktrees.map(inWorktree));
    return { ...here, diffs: [...here.diffs, ...theirs.flat()] };
  }

  return {
    name: 'diff',
    summary: 'Show what this session changed',
    argument: '[path|worktree]',
    async run(given) {
      const { diffs, remarks } = await gather(given);
      if (diffs.length === 0)
        remarks.unshift(`This session has changed no files${given && ` in ${oneLine(given)}`}.`);
      else if (page) page({ type: 'page', title: `Changes${given && ` in ${oneLine(given)}`}`, diffs });
      else for (const diff of diffs) host.tell(diff, { format: 'diff', passing: true });
      if (remarks.length > 0) host.tell(remarks.join(' '), { passing: true });
    },
  };
}
