import { basename, dirname, join } from 'node:path';
import type { Item } from '../../../protocol/transcript.ts';
import { type Fields, fieldsOf, numberOf, parseFields, stringOf, timeOf } from '../../../system/fields.ts';
import { countOf, recordedCost } from '../counts.ts';
import { describeFile, findFiles, findFolders, type StoreFile } from '../files.ts';
import { readSideFile } from '../json-file.ts';
import { jsonLines } from '../json-lines.ts';
import type { CountUsage, Reader, ReaderContext, SessionFacts, Source } from '../reader.ts';
import { TranscriptBuilder } from '../transcript-builder.ts';
import { addEntry } from './entries.ts';
import { sessionsFolder } from './folder.ts';
import { addMessage } from './messages.ts';
import { readStore } from './store.ts';

type Read = (meta: Fields, add: (item: Item) => void, count?: CountUsage) => Partial<SessionFacts>;

/** A session is a folder: in `unified` since version 3, and beside that before. */
export const vibeReader: Reader = {
  list(context) {
    const root = sessionsFolder(context);
    return [
      ...findFolders(join(root, 'unified'), context).flatMap((folder) => storeSource(folder, context) ?? []),
      ...findFolders(root, context).flatMap((folder) => logSource(folder, context) ?? []),
    ];
  },
};

function storeSource(folder: string, context: ReaderContext): Source | undefined {
  const pointer = describeFile(join(folder, 'CURRENT'), context);
  if (!pointer) return undefined;
  const journals = findFiles(join(folder, 'journal'), 0, /\.jsonl$/, context);
  return toSource([pointer, ...journals], context, (meta, add, count) => {
    const { session, entries, child } = readStore(folder, context);
    const transcript = new TranscriptBuilder(add, numberOf(session.createdAt) ?? pointer.modifiedAt);
    for (const entry of entries) addEntry(entry, transcript);
    transcript.flush();

    const tokens = fieldsOf(session.tokenUsage);
    count?.({
      id: basename(folder),
      at: transcript.position.at,
      model: modelOf(meta),
      // It keeps only totals, and each reply took at least one request.
      calls: entries.filter(({ role }) => role === 'assistant').length,
      inputTokens: countOf(tokens.inputTokens),
      cachedTokens: countOf(tokens.cachedInputTokens),
      outputTokens: countOf(tokens.outputTokens),
    });
    return { id: basename(folder), child };
  });
}

function logSource(folder: string, context: ReaderContext): Source | undefined {
  const log = describeFile(join(folder, 'messages.jsonl'), context);
  if (!log) return undefined;
  return toSource([log], context, (meta, add, count) => {
    // Messages have no times of their own.
    const at = timeOf(meta.end_time ?? meta.start_time) ?? log.modifiedAt;
    const transcript = new TranscriptBuilder(add, at);
    for (const message of jsonLines(log, context)) addMessage(message, transcript);
    transcript.flush();

    const stats = fieldsOf(meta.stats);
    count?.({
      id: basename(folder),
      at,
      model: modelOf(meta),
      calls: countOf(stats.steps),
      inputTokens: countOf(stats.session_prompt_tokens),
      cachedTokens: countOf(stats.session_cached_tokens),
      outputTokens: countOf(stats.session_completion_tokens),
      cost: recordedCost(stats.session_cost),
    });
    return {};
  });
}

function toSource(files: [StoreFile, ...StoreFile[]], context: ReaderContext, read: Read): Source {
  const folder = dirname(files[0].path);
  const metaPath = join(folder, 'meta.json');
  return {
    name: basename(folder),
    location: folder,
    modifiedAt: Math.max(...files.map((file) => file.modifiedAt)),
    stamp: [...files, describeFile(metaPath, context)].map((file) => file?.stamp).join(':'),
    read(add, count) {
      const meta = parseFields(readSideFile(metaPath, context)) ?? {};
      return {
        // An older folder's name ends in the start of the id, which Vibe also takes.
        id: stringOf(meta.session_id) ?? basename(folder).replace(/^.*_/, ''),
        workspace: stringOf(fieldsOf(meta.environment).working_directory),
        title: stringOf(meta.title),
        ...read(meta, add, count),
      };
    },
  };
}

function modelOf(meta: Fields): string | undefined {
  const config = fieldsOf(meta.config);
  return stringOf(config.model_name ?? config.active_model ?? meta.model);
}
