import { basename, join } from 'node:path';
import { type Fields, parseFields, parseJson, stringOf, timeOf } from '../../../system/fields.ts';
import { xdgDataHome } from '../agent-homes.ts';
import { countOf, recordedCost } from '../counts.ts';
import { findFiles, type StoreFile } from '../files.ts';
import { jsonLines } from '../json-lines.ts';
import type { Reader, ReaderContext, RequestUsage, SessionFacts, Source } from '../reader.ts';
import { databaseSources, type StoreDatabase } from '../store-database.ts';
import { readMessages, timeOfSeconds } from './messages.ts';

const SESSION_COLUMNS = ['id', 'name', 'description', 'session_type', 'working_dir', 'updated_at'];
const PLACEHOLDER_TITLE = /^(?:CLI Session|ACP Session|New Chat|New session \d+)$/;

export const gooseReader: Reader = {
  list(context) {
    const root = context.env.GOOSE_PATH_ROOT;
    const folder = root ? join(root, 'data/sessions') : join(xdgDataHome(context), 'goose/sessions');
    const sources = databaseSources(join(folder, 'sessions.db'), context, listDatabase);
    // Version 1.10 copied the files into the database, and left them behind.
    const copied = new Set(sources.map(({ name }) => name));
    const files = findFiles(folder, 0, /\.jsonl$/, context).map((file) => fileSource(file, context));
    return [...sources, ...files.filter(({ name }) => !copied.has(name))];
  },
};

function listDatabase(database: StoreDatabase): Source[] {
  const hasLedger = database.columns('usage_ledger', ['id']).length > 0;
  const sessions = database.all(`
    SELECT ${database.columns('sessions', SESSION_COLUMNS).join(', ')},
      (SELECT count(*) || ':' || max(id) FROM messages WHERE session_id = sessions.id) AS contents
    FROM sessions`);
  return sessions.map((session) => {
    const id = String(session.id);
    // SQLite's own times are in UTC, and do not say so.
    const updated = String(session.updated_at).replace(/ (\d\d:\d\d:[\d.]+)$/, 'T$1Z');
    const modifiedAt = timeOf(updated) ?? database.file.modifiedAt;
    return {
      name: id,
      location: database.file.path,
      modifiedAt,
      stamp: Object.values(session).join(':'),
      read(add, count) {
        readMessages(messagesOf(database, id), modifiedAt, add);
        const ledger = hasLedger ? database.all('SELECT * FROM usage_ledger WHERE session_id = ?', id) : [];
        const rows =
          ledger.length > 0 ? ledger : database.all('SELECT * FROM sessions WHERE id = ?', id).map(totalsOf);
        for (const row of rows) count?.(usageOf(id, row, modifiedAt));
        return factsOf(id, session);
      },
    };
  });
}

function* messagesOf(database: StoreDatabase, id: string): Generator<Fields> {
  for (const row of database.rows('SELECT * FROM messages WHERE session_id = ? ORDER BY id', id)) {
    yield {
      role: row.role,
      created: row.created_timestamp,
      content: parseJson(String(row.content_json)),
      metadata: parseJson(String(row.metadata_json)),
    };
  }
}

/** The first line describes the session, and the rest are its messages. */
function fileSource(file: StoreFile, context: ReaderContext): Source {
  const id = basename(file.path, '.jsonl');
  return {
    name: id,
    location: file.path,
    modifiedAt: file.modifiedAt,
    stamp: file.stamp,
    read(add, count) {
      const records = jsonLines(file, context);
      const [header = {}] = records;
      readMessages(records, file.modifiedAt, add);
      count?.(usageOf(id, totalsOf(header), file.modifiedAt));
      return factsOf(id, header);
    },
  };
}

function factsOf(id: string, session: Fields): SessionFacts {
  const title = stringOf(session.name) ?? stringOf(session.description);
  return {
    id,
    workspace: stringOf(session.working_dir),
    title: PLACEHOLDER_TITLE.test(title ?? '') ? undefined : title,
    child: session.session_type === 'sub_agent' || session.session_type === 'hidden',
  };
}

/** A session from before the ledger has only totals. This gives them as one row of it. */
function totalsOf(session: Fields): Fields {
  return {
    model: parseFields(String(session.model_config_json))?.model_name,
    input_tokens: session.accumulated_input_tokens,
    output_tokens: session.accumulated_output_tokens,
    cache_read_tokens: session.accumulated_cache_read_tokens,
    cache_write_tokens: session.accumulated_cache_write_tokens,
    cost: session.accumulated_cost,
  };
}

function usageOf(sessionId: string, row: Fields, fallbackTime: number): RequestUsage {
  return {
    id: [sessionId, row.id].join(':'),
    at: timeOfSeconds(row.created_timestamp) ?? fallbackTime,
    model: stringOf(row.model),
    inputTokens: countOf(row.input_tokens),
    cachedTokens: countOf(row.cache_read_tokens),
    cacheWriteTokens: countOf(row.cache_write_tokens),
    outputTokens: countOf(row.output_tokens),
    cost: recordedCost(row.cost),
    estimated: row.cost_source === 'estimated',
  };
}
