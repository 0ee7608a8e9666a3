import { resolve } from 'node:path';
import { type Fields, parseFields, stringOf } from '../../../system/fields.ts';
import { findFiles } from '../files.ts';
import type { ReaderContext, Source } from '../reader.ts';
import { databaseSources, type StoreDatabase } from '../store-database.ts';
import { type OpencodeMessage, readSession } from './session.ts';

// Rows are updated in place, and a streaming reply changes only its parts. Each subquery is answered by an index.
const SESSIONS = `
  SELECT id, parent_id, directory, title, time_updated,
    (SELECT count(*) FROM message WHERE session_id = session.id) AS messages,
    (SELECT (SELECT count(*) || ':' || total(time_updated) FROM part WHERE message_id = message.id)
      FROM message WHERE session_id = session.id ORDER BY time_created DESC, id DESC LIMIT 1) AS last_parts`;
const MESSAGES = 'SELECT id, time_created, data FROM message WHERE session_id = ? ORDER BY time_created, id';
const PARTS = 'SELECT id, data FROM part WHERE message_id = ? ORDER BY id';

/** The sessions in each database in `root` whose name matches, and in the one that the user chose. */
export function listDatabases(
  root: string,
  name: RegExp,
  chosen: string | undefined,
  context: ReaderContext,
): Source[] {
  const paths = new Set(findFiles(root, 0, name, context).map((file) => file.path));
  if (chosen) paths.add(resolve(root, chosen));
  return [...paths].flatMap((path) => databaseSources(path, context, listDatabase));
}

function listDatabase(database: StoreDatabase): Source[] {
  const select = [SESSIONS, ...database.columns('session', ['revert'])].join(', ');
  return database.all(`${select} FROM session`).map((row) => {
    const id = String(row.id);
    return {
      name: id,
      location: database.file.path,
      modifiedAt: Number(row.time_updated),
      stamp: [row.time_updated, row.messages, row.last_parts, row.revert, row.directory, row.title].join(':'),
      read(add, count) {
        const session = {
          parentID: row.parent_id,
          directory: row.directory,
          title: row.title,
          time: { updated: row.time_updated },
          revert: parseFields(stringOf(row.revert) ?? ''),
        };
        return readSession(id, session, messagesOf(database, id), add, count);
      },
    };
  });
}

function* messagesOf(database: StoreDatabase, sessionId: string): Generator<OpencodeMessage> {
  for (const row of database.rows(MESSAGES, sessionId)) {
    const info = { time: { created: row.time_created }, ...unpack(row) };
    yield { info, parts: database.all(PARTS, String(row.id)).map(unpack) };
  }
}

function unpack(row: Fields): Fields {
  return { ...parseFields(String(row.data)), id: row.id };
}
