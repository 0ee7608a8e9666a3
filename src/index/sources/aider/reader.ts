import { hash } from 'node:crypto';
import { dirname, isAbsolute, resolve } from 'node:path';
import { timeOf } from '../../../system/fields.ts';
import { describeFile, type StoreFile } from '../files.ts';
import { readSideFile } from '../json-file.ts';
import type { Reader, ReaderContext, Source } from '../reader.ts';
import { readSession } from './session.ts';

/** The time is local. */
const HEADING = /^\ufeff?# aider chat started at (\d{4}-\d\d-\d\d) (\d\d:\d\d:\d\d)[ \t]*$/m;

/** Aider has no central store. It appends every session to one file, at the top of the repository. */
export const aiderReader: Reader = {
  revision: 1,
  homeMarker: '.aider',
  list(context) {
    const name = context.env.AIDER_CHAT_HISTORY_FILE || '.aider.chat.history.md';
    const places = isAbsolute(name) ? [undefined] : foldersToSearch(context);
    return places.flatMap((workspace) => {
      const file = describeFile(resolve(workspace ?? '/', name), context);
      return file ? sessionsIn(file, workspace, context) : [];
    });
  },
};

/** Every workspace and the folders above it, one of which is the top of its repository. */
function foldersToSearch({ workspaces = [] }: ReaderContext): string[] {
  const folders = new Set<string>();
  for (const workspace of workspaces) {
    for (let folder = workspace; isAbsolute(folder) && !folders.has(folder); folder = dirname(folder))
      folders.add(folder);
  }
  return [...folders];
}

function sessionsIn(file: StoreFile, workspace: string | undefined, context: ReaderContext): Source[] {
  // A history that was copied from a web page has no-break spaces in its marks.
  const [before = '', ...parts] = readSideFile(file.path, context).replaceAll('\u00a0', ' ').split(HEADING);
  // Aider goes on writing to a file that was emptied under it, without a new heading.
  if (/^#### /m.test(before)) parts.unshift('', '', before);
  else if (parts.length === 0 && before.trim())
    context.warn(file.path, 'not an Aider history: it has no session');

  const sources: Source[] = [];
  const starts = new Map<string, number>();
  for (let index = 0; index < parts.length; index += 3) {
    const [date, time, text = ''] = parts.slice(index, index + 3);
    const start = `${date}T${time}`;
    const twin = starts.get(start) ?? 0;
    starts.set(start, twin + 1);
    // Not its place in the file, which changes when older sessions are cut out.
    const id = hash('sha1', [file.path, start, twin].join('\n')).slice(0, 16);
    const at = timeOf(start) ?? file.modifiedAt;
    const modifiedAt = index + 3 < parts.length ? at : file.modifiedAt;
    sources.push({
      name: id,
      location: file.path,
      modifiedAt,
      stamp: String(text.trimEnd().length),
      read(add, count) {
        readSession({ id, at, text }, add, count);
        return { id, workspace, title: undefined, usedAt: modifiedAt };
      },
    });
  }
  return sources;
}
