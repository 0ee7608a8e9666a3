import { basename, join } from 'node:path';
import { UserError } from '../../../system/errors.ts';
import { type Fields, fieldsOf, listOf, parseJson } from '../../../system/fields.ts';
import { describeFile } from '../files.ts';
import { readSideFile } from '../json-file.ts';
import { jsonLines } from '../json-lines.ts';
import type { ReaderContext } from '../reader.ts';

const FORMAT = 'mistral.vibe.unified-session-store/v1';

interface StoredSession {
  session: Fields;
  /** The history as Vibe shows it, which compaction leaves whole. */
  entries: Fields[];
  child: boolean;
}

/** `CURRENT` names a snapshot, whose history is kept in chunks. A journal has the changes since. */
export function readStore(folder: string, context: ReaderContext): StoredSession {
  const load = (...path: string[]): unknown => {
    const value = parseJson(readSideFile(join(folder, ...path), context));
    if (value === undefined) throw new UserError(`its ${path.join('/')} is missing or damaged`);
    return value;
  };
  const pointer = fieldsOf(load('CURRENT'));
  if (pointer.store_format !== FORMAT) throw new UserError('it is in a newer format than baton knows');
  const loadPart = (name: string): Fields => fieldsOf(load('generations', nameOf(pointer.generation), name));
  const manifest = loadPart('manifest.json');
  let state = fieldsOf(loadPart('projection-state.json').snapshot);
  const { chunks } = fieldsOf(manifest.projection_state);
  let entries = byId(
    Array.isArray(chunks)
      ? chunks.flatMap((chunk) => load('chunks', `${nameOf(chunk)}.json`))
      : fieldsOf(state.history).entries,
  );

  const segment = nameOf(fieldsOf(manifest.recovery_journal_segment).path);
  const journal = describeFile(join(folder, 'journal', segment), context);
  for (const record of journal ? jsonLines(journal, context) : []) {
    for (const change of changesIn(record)) {
      if (change.op === 'set_envelope') state = fieldsOf(change.state);
      else if (change.op === 'set_history_entries') entries = byId(change.entries);
      else if (change.op === 'remove_entry') entries.delete(change.id);
      else if (change.entry) entries.set(fieldsOf(change.entry).id, fieldsOf(change.entry));
    }
  }
  const child = fieldsOf(loadPart('runtime-state.json').identity).kind === 'subagent';
  return { session: fieldsOf(state.session), entries: [...entries.values()], child };
}

function changesIn({ type, payload }: Fields): Fields[] {
  const { delta, snapshot } = fieldsOf(payload);
  if (type !== 'projection_advanced') return type === 'projection_delta' ? listOf(delta) : [];
  return [
    { op: 'set_envelope', state: snapshot },
    { op: 'set_history_entries', entries: fieldsOf(fieldsOf(snapshot).history).entries },
  ];
}

function byId(entries: unknown): Map<unknown, Fields> {
  return new Map(listOf(entries).map((entry) => [entry.id, entry]));
}

/** What the store names is never looked for outside it. */
function nameOf(path: unknown): string {
  return basename(String(path));
}
