import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { EDITOR_CHAT } from '../../../registry/agents/cursor.ts';
import {
  type Fields,
  fieldsOf,
  listOf,
  numberOf,
  parseFields,
  stringOf,
  timeOf,
} from '../../../system/fields.ts';
import { editorDataFolders } from '../agent-homes.ts';
import { countOf } from '../counts.ts';
import { findFolders } from '../files.ts';
import { readSideFile } from '../json-file.ts';
import type { ReaderContext, Source } from '../reader.ts';
import { databaseSources, type StoreDatabase } from '../store-database.ts';
import { TranscriptBuilder } from '../transcript-builder.ts';

// The store runs to gigabytes, so this reads only its index of keys. A row that is written again gets a new rowid.
const CHATS = `
  SELECT substr(chat.key, 14) AS id, chat.rowid || ':' || octet_length(chat.value) AS version,
    (SELECT count(*) || ':' || max(rowid) FROM cursorDiskKV
      WHERE key > 'bubbleId:' || substr(chat.key, 14) || ':' AND key < 'bubbleId:' || substr(chat.key, 14) || ';') AS bubbles
  FROM cursorDiskKV chat WHERE chat.key > 'composerData:' AND chat.key < 'composerData;'`;
const USER_BUBBLE = 1;

/** The chats in the editor's store. One that has no messages there is left out if it has a transcript file. */
export function editorChats(context: ReaderContext, withTranscript: Set<string>): Source[] {
  return editorDataFolders(context).flatMap((root) => {
    const user = join(root, 'Cursor/User');
    let workspaces: Map<unknown, string> | undefined;
    const locate = (key: unknown): string | undefined =>
      (workspaces ??= readWorkspaces(user, context)).get(key);
    return databaseSources(join(user, 'globalStorage/state.vscdb'), context, (database) =>
      database
        .all(CHATS)
        .filter(({ id, bubbles }) => bubbles || !withTranscript.has(String(id)))
        .map((row) => toSource(row, database, locate)),
    );
  });
}

function toSource(row: Fields, database: StoreDatabase, locate: (id: string) => string | undefined): Source {
  const id = String(row.id);
  const valueOf = (key: string): Fields =>
    parseFields(String(database.all('SELECT value FROM cursorDiskKV WHERE key = ?', key)[0]?.value)) ?? {};

  /** Messages were first kept in the chat itself. Later it only lists them, without those that were rewound. */
  function* bubblesOf(chat: Fields): Generator<Fields> {
    if (listOf(chat.conversation).length > 0) return yield* listOf(chat.conversation);
    if (Array.isArray(chat.fullConversationHeadersOnly)) {
      for (const { bubbleId } of listOf(chat.fullConversationHeadersOnly))
        yield valueOf(`bubbleId:${id}:${bubbleId}`);
      return;
    }
    const sql = 'SELECT key FROM cursorDiskKV WHERE key > ? AND key < ? ORDER BY rowid';
    for (const { key } of database.all(sql, `bubbleId:${id}:`, `bubbleId:${id};`)) yield valueOf(String(key));
  }

  return {
    name: id,
    location: database.file.path,
    modifiedAt: database.file.modifiedAt,
    stamp: `${row.version}:${row.bubbles}`,
    read(add, count) {
      const chat = valueOf(`composerData:${id}`);
      const transcript = new TranscriptBuilder(add, numberOf(chat.createdAt) ?? database.file.modifiedAt);
      let workspace = stringOf(fieldsOf(fieldsOf(chat.workspaceIdentifier).uri).fsPath) ?? locate(id);
      let model = stringOf(fieldsOf(chat.modelConfig).modelName);
      let index = 0;
      for (const bubble of bubblesOf(chat)) {
        const bubbleId = stringOf(bubble.bubbleId) ?? `${id}:${index++}`;
        workspace ??= Array.isArray(bubble.workspaceUris) ? pathOf(bubble.workspaceUris[0]) : undefined;
        model = stringOf(fieldsOf(bubble.modelInfo).modelName) ?? model;
        addBubble(bubble, bubbleId, transcript);
        const { inputTokens, outputTokens } = fieldsOf(bubble.tokenCount);
        count?.({
          id: bubbleId,
          at: transcript.position.at,
          model,
          inputTokens: countOf(inputTokens),
          cachedTokens: 0,
          outputTokens: countOf(outputTokens),
        });
      }
      transcript.flush();
      return {
        id: EDITOR_CHAT + id,
        workspace,
        title: stringOf(chat.name),
        child: stringOf(fieldsOf(chat.subagentInfo).parentComposerId) !== undefined,
        usedAt: numberOf(chat.lastUpdatedAt),
      };
    },
  };
}

function addBubble(bubble: Fields, id: string, transcript: TranscriptBuilder): void {
  transcript.setTime(timeOf(bubble.createdAt) ?? numberOf(bubble.timestamp));
  const text = stringOf(bubble.text) ?? stringOf(bubble.rawText) ?? '';
  transcript.say(bubble.type === USER_BUBBLE ? 'user' : 'assistant', text);
  const { name, rawArgs, params, status, result, userDecision } = fieldsOf(bubble.toolFormerData);
  if (typeof name !== 'string') return;
  // The model's own arguments are not always kept, and the editor's version of them has its own names.
  const args = { ...parseFields(String(params)), ...parseFields(String(rawArgs)) };
  const path = args.path ?? args.target_file ?? args.targetFile ?? args.relativeWorkspacePath;
  transcript.call(id, name, path && !args.file_path ? { ...args, path } : args);
  const failed = status === 'error' || status === 'cancelled' || userDecision === 'rejected';
  if (failed || status === 'completed') transcript.result(id, stringOf(result) ?? '', failed);
}

/** Each chat's folder, for the versions in which only a workspace's own store lists its chats. */
function readWorkspaces(user: string, context: ReaderContext): Map<unknown, string> {
  const workspaces = new Map<unknown, string>();
  for (const storage of findFolders(join(user, 'workspaceStorage'), context)) {
    const folder = pathOf(parseFields(readSideFile(join(storage, 'workspace.json'), context))?.folder);
    if (!folder) continue;
    databaseSources(join(storage, 'state.vscdb'), context, (database) => {
      const [row] = database.all("SELECT value FROM ItemTable WHERE key = 'composer.composerData'");
      database.close();
      for (const { composerId } of listOf(parseFields(String(row?.value))?.allComposers))
        workspaces.set(composerId, folder);
      return [];
    });
  }
  return workspaces;
}

/** Nothing for a folder on another machine. */
function pathOf(uri: unknown): string | undefined {
  try {
    return fileURLToPath(String(uri));
  } catch {
    return undefined;
  }
}
