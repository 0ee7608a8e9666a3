import type { SessionHit } from './history.ts';

/** Such as `changed src/tax.ts`, with the path relative to the session's own folder if it is inside. */
export function describeFileMatch({ file, workspace }: SessionHit): string {
  if (!file) return '';
  const path = file.path.startsWith(`${workspace}/`) ? file.path.slice(workspace.length + 1) : file.path;
  const others = file.others > 0 ? ` (+${file.others} changed or read)` : '';
  return `${file.action} ${path}${others}`;
}
