import { locate } from '../../system/locate.ts';
import { TIME_LIMIT_SECONDS } from './ripgrep.ts';

/** What the model is shown of a search: the results that fit, and whether there are more. */
export function listResults(shown: string[], more: boolean): string {
  if (!more) return shown.join('\n') || 'No matches. Ignored files are searched only if path names them.';
  const note = shown.length > 0 ? 'There may be more' : `Nothing found in ${TIME_LIMIT_SECONDS} seconds`;
  return [...shown, `[${note}. Narrow the pattern or the path.]`].join('\n');
}

/** ` in src`, for a title. The workspace itself goes without saying. */
export function searchedIn(path: string | undefined, workspace: string, home: string): string {
  const { shown } = locate(path ?? '.', workspace, home);
  return shown === '.' ? '' : ` in ${shown}`;
}
