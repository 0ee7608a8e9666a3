import { statSync } from 'node:fs';
import { basename, join } from 'node:path';
import { messageOf } from '../../../system/errors.ts';
import { type Fields, listOf } from '../../../system/fields.ts';
import { findFiles, findFolders, type StoreFile } from '../files.ts';
import { readJsonFile } from '../json-file.ts';
import type { ReaderContext, Source } from '../reader.ts';
import { type OpencodeMessage, readSession } from './session.ts';

const JSON_FILE = /\.json$/;

/** The folders that hold one session's messages, and the folders of their parts. */
type SessionFolders = (sessionId: string) => { messages: string; parts: string };

/** Before SQLite, each session, message and part was a file: first in a tree for each project, later in one. */
export function listJsonFiles(root: string, except: Set<string>, context: ReaderContext): Source[] {
  const list = (folder: string, depth: number, layout: SessionFolders): Source[] =>
    findFiles(folder, depth, JSON_FILE, context)
      .filter((file) => !except.has(basename(file.path, '.json')))
      .map((file) => toSource(file, layout, context));

  const storage = join(root, 'storage');
  const later = list(join(storage, 'session'), 1, (id) => ({
    messages: join(storage, 'message', id),
    parts: join(storage, 'part'),
  }));
  const earlier = findFolders(join(root, 'project'), context).flatMap((project) =>
    list(join(project, 'storage/session/info'), 0, (id) => ({
      messages: join(project, 'storage/session/message', id),
      parts: join(project, 'storage/session/part', id),
    })),
  );
  const moved = new Set(later.map((source) => source.name));
  return [...later, ...earlier.filter((source) => !moved.has(source.name))];
}

function toSource(file: StoreFile, layout: SessionFolders, context: ReaderContext): Source {
  const id = basename(file.path, '.json');
  const folders = layout(id);

  function* messages(): Generator<OpencodeMessage> {
    for (const info of readFolder(folders.messages, context)) {
      const parts = [...listOf(info.parts), ...readFolder(join(folders.parts, String(info.id)), context)];
      yield { info, parts };
    }
  }

  return {
    name: id,
    location: file.path,
    modifiedAt: file.modifiedAt,
    stamp: `${file.stamp}:${statSync(folders.messages, { throwIfNoEntry: false })?.mtimeMs}`,
    read: (add, count) => readSession(id, readJsonFile(file), messages(), add, count),
  };
}

/** Files are named by their ids, which sort by time. */
function* readFolder(folder: string, context: ReaderContext): Generator<Fields> {
  for (const file of findFiles(folder, 0, JSON_FILE, context).toSorted((a, b) =>
    a.path < b.path ? -1 : 1,
  )) {
    try {
      yield { ...readJsonFile(file), id: basename(file.path, '.json') };
    } catch (error) {
      context.warn(file.path, messageOf(error));
    }
  }
}
