import type { Database } from 'better-sqlite3';
import { lastPassageId, passageId, sessionOf } from '../schema.ts';
import type { StoredItem } from '../stored-item.ts';
import { type Candidates, passagesByScore } from './candidates.ts';
import { fingerprint } from './echoes.ts';
import type { PassageReader } from './passage-reader.ts';
import type { ReadPassages } from './ranking.ts';

export interface SessionReading extends ReadPassages {
  /** The same for a session and its copies. */
  identity: string | number;
}

export interface ReadingPlan {
  /** The sessions that may be read, best first. */
  keys: number[];
  /** So many different ones are read whatever their length. */
  sessions: number;
  /** More is read until this many characters have been. */
  length: number;
}

/** Decides which passages a search reads, and fetches them. */
export class Readings {
  readonly #passageUpTo;
  readonly #extent;

  constructor(db: Database) {
    this.#passageUpTo = db
      .prepare<[number, number], string>(
        'SELECT items FROM passages WHERE id BETWEEN ? AND ? ORDER BY id DESC LIMIT 1',
      )
      .pluck();
    // Unlike length(), octet_length() does not load the text.
    this.#extent = db
      .prepare<[number, number], [number, number]>(
        'SELECT total(octet_length(items)), count(*) FROM passages WHERE id BETWEEN ? AND ?',
      )
      .raw();
  }

  /** That passage of the session, or its last. */
  items(key: number, id = lastPassageId(key)): StoredItem[] {
    return JSON.parse(this.#passageUpTo.get(passageId(key, 1), id) ?? '[]') as StoredItem[];
  }

  /** The best passage of each leading session, then any others that match, for as long as the plan allows. */
  read(candidates: Candidates, reader: PassageReader, plan: ReadingPlan): SessionReading[] {
    const readings = new Map<number, SessionReading>();
    const identities = new Set<string | number>();
    const done = new Set<number | undefined>();
    let left = plan.length;
    const read = (key: number, id: number | undefined): void => {
      const passage = reader.read(this.items(key, id));
      left -= passage.length;
      done.add(id);
      const known = readings.get(key);
      if (known) return void known.passages.push(passage);
      const [size = 0, passageCount = 0] = this.#extent.get(passageId(key, 1), lastPassageId(key)) ?? [];
      const identity = fingerprint(passage.items, passage.matches.at(-1)?.index ?? -1) ?? key;
      identities.add(identity);
      readings.set(key, { key, size, passageCount, passages: [passage], identity });
    };

    for (const key of plan.keys) {
      if (identities.size === plan.sessions) break;
      read(key, candidates.sessions.bestPassageId(key));
    }
    if (left > 0) {
      for (const id of passagesByScore(candidates, plan.keys)) {
        if (left <= 0) break;
        if (!done.has(id)) read(sessionOf(id), id);
      }
    }
    return [...readings.values()];
  }
}
