import { HISTORY_AGENTS } from '../../registry/agents.ts';
import type { DailySpend } from '../../protocol/spending.ts';
import { SPENDING_SLOT, storedSpending } from '../../store/spending.ts';
import { plural } from '../../system/text.ts';
import { type Item, itemSchema } from '../../protocol/transcript.ts';
import { type Fields, parseFields, stringOf } from '../../system/fields.ts';
import { attributing } from '../attribution.ts';
import type { CountUsage, Reader, ReaderContext, SessionFacts, Source } from './reader.ts';
import { databaseSources, type StoreDatabase } from './store-database.ts';

const SESSIONS = `
  SELECT id, parent_id, agent, workspace, title, updated_at,
    (SELECT max(seq) FROM items WHERE session_id = sessions.id) AS last_seq,
    (SELECT value FROM slots WHERE session_id = sessions.id AND key = '${SPENDING_SLOT}') AS spending,
    (SELECT value FROM slots WHERE session_id = sessions.id AND key = 'usage') AS usage,
    EXISTS (SELECT 1 FROM slots WHERE session_id = sessions.id AND key = 'vendor-session') AS has_vendor_session,
    EXISTS (SELECT 1 FROM slots WHERE session_id = sessions.id AND key = 'origin' AND instr(value, sessions.id)) AS changed_agent
  FROM sessions WHERE last_seq IS NOT NULL`;
const ITEMS = 'SELECT body FROM items WHERE session_id = ? AND seq > ? AND seq <= ? ORDER BY seq';

export const batonReader: Reader = {
  list: (context) =>
    databaseSources(context.paths.sessionsDb, context, (database) =>
      database
        .all(SESSIONS)
        .filter(hasOwnTurns)
        .map((session) => toSource(database, session, context)),
    ),
};

/** A conversation that another agent keeps whole in a history of its own is listed from there alone. */
function hasOwnTurns({ agent, has_vendor_session, changed_agent }: Fields): boolean {
  return !has_vendor_session || !keepsHistory(String(agent)) || Boolean(changed_agent);
}

/** A session can change agent midway. What such an agent used is counted from its own history. */
function ownSpending(session: Fields): DailySpend[] {
  return storedSpending({
    agent: String(session.agent),
    updatedAt: Number(session.updated_at),
    spending: stringOf(session.spending),
    usage: stringOf(session.usage),
  }).filter(({ agent }) => !keepsHistory(agent));
}

function keepsHistory(agent: string): boolean {
  return agent !== 'baton' && HISTORY_AGENTS.includes(agent);
}

function toSource(database: StoreDatabase, session: Fields, context: ReaderContext): Source {
  const id = String(session.id);
  const lastSeq = Number(session.last_seq);

  function readAfter(seq: number, add: (item: Item) => void, count?: CountUsage): SessionFacts {
    // Rows are only added and added to, so each takes the place of what was counted for it before.
    for (const [row, { day, model, ...spend }] of ownSpending(session).entries()) {
      const at = Math.min(Date.parse(`${day}T23:59`) || Infinity, Number(session.updated_at));
      count?.({ ...spend, id: `${id}:${row}`, at, model });
    }
    const addAttributed = attributing(add);
    let damaged = 0;
    for (const { body } of database.rows(ITEMS, id, seq, lastSeq)) {
      const item = itemSchema.safeParse(parseFields(String(body))).data;
      if (!item) damaged++;
      else if (item.type === 'assistant' ? !item.repeat : item.type !== 'info') addAttributed(item);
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
    stamp: `${lastSeq}:${session.updated_at}:${session.title}:${session.workspace}:${session.spending ?? session.usage}`,
    read: (add, count) => readAfter(0, add, count),
    // A transcript only ever grows, unless the database was put back from a backup.
    resume: (cursor, add, count) =>
      Number(cursor) <= lastSeq ? readAfter(Number(cursor), add, count) : undefined,
  };
}
