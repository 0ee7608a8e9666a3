import { locate } from '../../system/locate.ts';
import { TIME_LIMIT_SECONDS } from './ripgrep.ts';

/** What the model is shown of a search: the results that fit, whether there are more, and what was left out. */
export function listResults(shown: string[], more: boolean, skipped: string | undefined): string {
  const cause = shown.length > 0 ? 'There may be more' : `Nothing found in ${TIME_LIMIT_SECONDS} seconds`;
  const ending = more ? `[${cause}. Narrow the pattern or the path.]` : shown.length === 0 && 'No matches.';
  return [...shown, ending, skipped].filter(Boolean).join('\n');
}

/** ` in src`, for a title. The workspace itself goes without saying. */
export function searchedIn(path: string | undefined, workspace: string, home: string): string {
  const { shown } = locate(path ?? '.', workspace, home);
  return shown === '.' ? '' : ` in ${shown}`;
}
