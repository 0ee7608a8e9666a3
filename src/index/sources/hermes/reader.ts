import { basename, dirname, join } from 'node:path';
import { type Fields, numberOf, stringOf } from '../../../system/fields.ts';
import { findFolders } from '../files.ts';
import type { Reader, ReaderContext, RequestUsage, Source } from '../reader.ts';
import { databaseSources, type StoreDatabase } from '../store-database.ts';
import { configOf, conversationsOf, type HermesConversation } from './lineage.ts';
import { readMessages } from './messages.ts';
import { MESSAGE_COLUMNS } from './rows.ts';
import { USAGE_COLUMNS, usageReader } from './usage.ts';
import { expandHome } from '../../../system/locate.ts';

const SESSION_COLUMNS = [
  'id',
  'source',
  'session_key',
  'title',
  'cwd',
  'parent_session_id',
  'started_at',
  'ended_at',
  'end_reason',
  'last_activity_at',
  'hidden',
  'model_config',
  ...USAGE_COLUMNS,
];

export const hermesReader: Reader = {
  revision: 1,
  list: (context) =>
    homes(context).flatMap((home) => databaseSources(join(home, 'state.db'), context, listDatabase)),
};

/** The main home and each profile's. `HERMES_HOME` may name either. */
function homes(context: ReaderContext): string[] {
  const home = expandHome(context.env.HERMES_HOME || '~/.hermes', context.paths.home);
  const root = basename(dirname(home)) === 'profiles' ? dirname(dirname(home)) : home;
  return [root, ...findFolders(join(root, 'profiles'), context)];
}

function listDatabase(database: StoreDatabase): Source[] {
  const columns = database.columns('messages', MESSAGE_COLUMNS);
  const messagesSql = `SELECT ${columns.join(', ')} FROM messages WHERE session_id = ? ORDER BY id`;
  // A rewind only clears `active`, and a reply that is still being written changes in place.
  const sessions = database.all(`
    SELECT ${['id', ...database.columns('sessions', SESSION_COLUMNS)].join(', ')}, counts, last_id,
      (SELECT octet_length(content) FROM messages WHERE id = last_id) AS last_length
    FROM sessions LEFT JOIN (
      SELECT session_id, max(id) AS last_id,
        count(*) || ':' || ${columns.includes('active') ? 'total(active * id)' : "''"} AS counts
      FROM messages GROUP BY session_id
    ) ON session_id = id`);
  const usageOf = usageReader(database);
  return conversationsOf(sessions).map((conversation) =>
    toSource(conversation, conversation.links.flatMap(usageOf), database.file.path, (id) =>
      database.rows(messagesSql, id),
    ),
  );
}

function toSource(
  { links, child }: HermesConversation,
  usage: RequestUsage[],
  location: string,
  messagesOf: (sessionId: string) => Iterable<Fields>,
): Source {
  const ids = links.map((link) => String(link.id));
  const times = links.flatMap((link) => [link.started_at, link.ended_at, link.last_activity_at]);
  const modifiedAt = Math.round(Math.max(...times.map((time) => numberOf(time) ?? 0)) * 1000);
  const facts = {
    id: String(ids.at(-1)),
    workspace: links.map(folderOf).find(Boolean),
    title: stringOf(links.findLast((link) => link.title)?.title),
    child,
  };
  const contents = links.map((link) => `${link.counts}:${link.last_id}:${link.last_length}`);
  const tokens = usage.map((used) => `${used.inputTokens}:${used.cost}`);
  return {
    name: String(ids[0]),
    location,
    modifiedAt,
    stamp: [modifiedAt, ...contents, ...tokens, ...Object.values(facts)].join(':'),
    read(add, count) {
      for (const used of usage) count?.(used);
      readMessages(ids, messagesOf, modifiedAt, add);
      return facts;
    },
  };
}

/** A session that began over ACP has it only among its settings. */
function folderOf(session: Fields): string | undefined {
  return stringOf(session.cwd ?? configOf(session).cwd);
}
