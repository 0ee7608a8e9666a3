import { HISTORY_AGENTS } from '../../registry/agents.ts';
import { plural } from '../../system/text.ts';
import { type Item, itemSchema } from '../../protocol/transcript.ts';
import { type Fields, parseFields, stringOf } from '../../system/fields.ts';
import type { Reader, ReaderContext, SessionFacts, Source } from './reader.ts';
import { databaseSources, type StoreDatabase } from './store-database.ts';

/** A conversation that another agent keeps in a history of its own is listed from there alone. */
const SESSIONS = `
  SELECT id, parent_id, workspace, title, updated_at,
    (SELECT max(seq) FROM items WHERE session_id = sessions.id) AS last_seq
  FROM sessions WHERE last_seq IS NOT NULL AND NOT (
    agent IN (${HISTORY_AGENTS.map((agent) => `'${agent}'`).join(', ')})
    AND EXISTS (SELECT 1 FROM slots WHERE session_id = sessions.id AND key = 'vendor-session'))`;
const ITEMS = 'SELECT body FROM items WHERE session_id = ? AND seq > ? AND seq <= ? ORDER BY seq';

export const batonReader: Reader = {
  list: (context) =>
    databaseSources(context.paths.sessionsDb, context, (database) =>
      database.all(SESSIONS).map((session) => toSource(database, session, context)),
    ),
};

function toSource(database: StoreDatabase, session: Fields, context: ReaderContext): Source {
  const id = String(session.id);
  const lastSeq = Number(session.last_seq);

  function readAfter(seq: number, add: (item: Item) => void): SessionFacts {
    let damaged = 0;
    for (const { body } of database.rows(ITEMS, id, seq, lastSeq)) {
      const item = itemSchema.safeParse(parseFields(String(body))).data;
      if (!item) damaged++;
      else if (item.type === 'assistant' ? !item.repeat : item.type !== 'info') add(item);
    }
    if (damaged > 0) context.warn(`baton:${id}`, `skipped ${plural(damaged, 'unreadable message')}`);
    return {
      id,
      workspace: stringOf(session.workspace),
      title: stringOf(session.title),
      child: session.parent_id !== null,
      usedAt: Number(session.updated_at),
      cursor: String(lastSeq),
    };
  }

  return {
    name: id,
    location: database.file.path,
    modifiedAt: Number(session.updated_at),
    stamp: `${lastSeq}:${session.updated_at}:${session.title}:${session.workspace}`,
    read: (add) => readAfter(0, add),
    // A transcript only ever grows, unless the database was put back from a backup.
    resume: (cursor, add) => (Number(cursor) <= lastSeq ? readAfter(Number(cursor), add) : undefined),
  };
}
