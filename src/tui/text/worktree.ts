import type { WorktreeStatus } from '../../protocol/work.ts';
import { oneLine } from '../../system/text.ts';

/** `baton/flaky: 2 ahead, 1 uncommitted`. An empty branch says so, whatever its agent has reported. */
export function worktreeSummary({ branch, ahead, uncommitted }: WorktreeStatus, branchWidth = 24): string {
  const commits = ahead > 0 ? `${ahead} ahead` : 'no commits';
  const counts = uncommitted > 0 ? `${commits}, ${uncommitted} uncommitted` : commits;
  return branchWidth > 0 ? `${oneLine(branch, branchWidth)}: ${counts}` : counts;
}
