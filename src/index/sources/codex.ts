import { join } from 'node:path';
import { messageOf } from '../../system/errors.ts';
import { maskSecrets } from '../../system/secrets.ts';
import type { Item } from '../../protocol/transcript.ts';
import { codexHome } from '../../config/agent-homes.ts';
import { findBookmark, intactBookmark, placeBookmark } from './bookmark.ts';
import { idsOf, withAncestry } from './codex-ancestry.ts';
import { readRollout, resumeRollout, type RolloutState } from './codex-rollout.ts';
import { countRollout, type UsageState } from './codex-usage.ts';
import { type Fields, fieldsOf, listOf, stringOf } from '../../system/fields.ts';
import { describeFile, findFiles, type StoreFile } from './files.ts';
import { readJsonFile } from './json-file.ts';
import { jsonLines } from './json-lines.ts';
import type { Reader, ReaderContext, SessionFacts, Source } from './reader.ts';
import { needsWaypoints, type Trail, TrailReader, TrailRecorder, waypointBefore } from './waypoints.ts';

const ROLLOUT_FILE = /^rollout-.+\.(?:json|jsonl|jsonl\.zst)$/;
/** Year, month and day. */
const FOLDER_DEPTH = 3;

export const codexReader: Reader = {
  list(context) {
    const root = codexHome(context);
    const titles = readTitles(join(root, 'session_index.jsonl'), context);
    const files = ['sessions', 'archived_sessions'].flatMap((folder) =>
      findFiles(join(root, folder), FOLDER_DEPTH, ROLLOUT_FILE, context),
    );
    const store = { titles, files: new Map(files.map((file) => [idsOf(file).rollout, file])) };
    const continued = new Set(
      files.map(idsOf).flatMap((ids) => (ids.rollout === ids.thread ? [] : ids.thread)),
    );
    // Compressing or copying a thread's first file can make it look newer than the one that took over from it.
    return files
      .filter((file) => !continued.has(idsOf(file).rollout))
      .map((file) => toSource(file, store, context));
  },
};

interface CodexStore {
  titles: Map<string, string>;
  /** By rollout id. */
  files: Map<string, StoreFile>;
}

interface CodexState extends RolloutState {
  usage?: UsageState;
  trail?: Trail<RolloutState>;
}

function toSource(file: StoreFile, { titles, files }: CodexStore, context: ReaderContext): Source {
  const { thread: name, rollout } = idsOf(file);
  const start = { at: file.modifiedAt };
  const factsOf = (state: CodexState, offset: number): SessionFacts => {
    const { id, workspace, child } = state;
    return { id, workspace, child, title: titles.get(id), cursor: placeBookmark(file, offset, state) };
  };
  const trailReader = (): TrailReader<RolloutState> =>
    new TrailReader(file, context, (state, add, recorder) =>
      Boolean(resumeRollout(recorder.lines, state, add, recorder)),
    );
  /** Not in a fork: its items are numbered after those of other files, which the index does not read. */
  const wantsWaypoints = (trail?: Trail<RolloutState>): boolean => {
    const [header] =
      needsWaypoints(file, trail) && file.path.endsWith('.jsonl') ? jsonLines(file, context) : [];
    return header !== undefined && !fieldsOf(header.payload).history_base;
  };
  return {
    name,
    location: file.path,
    modifiedAt: file.modifiedAt,
    // Renaming a session leaves its own file untouched.
    stamp: `${file.stamp}:${titles.get(name) ?? ''}`,
    read(add, count) {
      if (file.path.endsWith('.json'))
        return factsOf(readRollout(readSingleObject(file), file.modifiedAt, add), file.size);
      const records = jsonLines(file, context);
      const trail = wantsWaypoints() ? { waypoints: [], skipped: [], items: 0 } : undefined;
      const whole = withAncestry(file, records, files, context);
      const state = {
        ...readRollout(whole, file.modifiedAt, add, trail && new TrailRecorder(trail, records)),
        trail,
      };
      if (!count) return factsOf(state, records.end);
      // The turns that a revert left behind in the thread's earlier files were paid for too.
      for (const earlier of rollout === name ? [] : files.values()) {
        if (earlier !== file && idsOf(earlier).thread === name)
          countRollout(jsonLines(earlier, context), start, count);
      }
      return factsOf({ ...state, usage: countRollout(records, start, count) }, records.end);
    },
    resume(cursor, add, count) {
      const bookmark = findBookmark<CodexState>(file, cursor);
      if (!bookmark) return undefined;
      const records = jsonLines(file, context, bookmark.offset);
      let { trail } = bookmark.state;
      if (wantsWaypoints(trail)) {
        trail = trailReader().extend(trail);
        if (!trail) return undefined;
      }
      const state = resumeRollout(records, bookmark.state, add);
      if (!state) return undefined;
      const usage = count && countRollout(records, bookmark.state.usage ?? start, count);
      return factsOf({ ...state, usage, trail }, records.end);
    },
    readEnd(cursor, position, skip, add) {
      const trail = intactBookmark<CodexState>(file, cursor)?.state.trail;
      const from = trail && waypointBefore(trail, position);
      // Buffered, because a later rollback makes this return false, and by then nothing may have been added.
      const items: Item[] = [];
      if (!from || !trailReader().readFrom(from, trail, (item) => items.push(item))) return false;
      skip(from.items);
      for (const item of items) add(item);
      return true;
    },
  };
}

function readTitles(path: string, context: ReaderContext): Map<string, string> {
  const titles = new Map<string, string>();
  const file = describeFile(path, context);
  try {
    for (const record of file ? jsonLines(file, context) : []) {
      const [id, title] = [stringOf(record.id), stringOf(record.thread_name)];
      if (id && title) titles.set(id, maskSecrets(title));
    }
  } catch (error) {
    context.warn(path, messageOf(error));
  }
  return titles;
}

/** The earliest format, which holds the same header and items as the first JSONL one. */
function readSingleObject(file: StoreFile): Fields[] {
  const rollout = readJsonFile(file);
  return [fieldsOf(rollout.session), ...listOf(rollout.items)];
}
