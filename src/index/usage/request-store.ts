import { hash } from 'node:crypto';
import type { Database } from 'better-sqlite3';
import type { CountUsage, RequestUsage } from '../sources/reader.ts';

/** 52 bits, which a number holds exactly. */
const ID_HEX_DIGITS = 13;
const FIGURES = 'at agent model calls input cached cache_write long_cache_write output cost pricing'.split(
  ' ',
);

/** Keeps the requests of sessions, by key, and notes whose totals they put out of date. Write in a transaction. */
export class RequestStore {
  readonly #sql;

  constructor(db: Database) {
    this.#sql = {
      put: db.prepare(
        `INSERT INTO requests VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE
         SET (${FIGURES.join()}) = (${FIGURES.map((name) => `excluded.${name}`).join()}) WHERE excluded.output >= output`,
      ),
      drop: db.prepare('DELETE FROM requests WHERE session = ?'),
      dropIds: db.prepare(
        'DELETE FROM request_ids WHERE (id, session) IN (SELECT id, session FROM requests WHERE session = ?)',
      ),
      stale: db.prepare('INSERT OR IGNORE INTO stale_totals VALUES (?)'),
      staleSharers: db.prepare(
        `INSERT OR IGNORE INTO stale_totals
         SELECT copy.session FROM requests own JOIN request_ids copy USING (id) WHERE own.session = ?`,
      ),
    };
  }

  /** The requests given join those stored. */
  append(session: number, agent: string): CountUsage {
    let changed = false;
    return (usage) => {
      if (usage.inputTokens + usage.outputTokens === 0) return;
      if (!changed) this.#sql.stale.run(session);
      changed = true;
      this.#sql.put.run(
        session,
        Number.parseInt(hash('sha1', `${agent}:${usage.id}`).slice(0, ID_HEX_DIGITS), 16),
        Math.round(usage.at),
        usage.agent ?? agent,
        usage.model ?? '',
        usage.calls || 1,
        usage.inputTokens,
        usage.cachedTokens,
        usage.cacheWriteTokens ?? 0,
        usage.longCacheWriteTokens ?? 0,
        usage.outputTokens,
        usage.cost ?? null,
        pricingOf(usage),
      );
    };
  }

  /** A fork's copies of these requests may count from now on. */
  remove(session: number): void {
    this.#sql.staleSharers.run(session);
    this.#sql.dropIds.run(session);
    this.#sql.drop.run(session);
  }
}

function pricingOf({ cost, estimated }: RequestUsage): string {
  if (cost === undefined) return 'catalogue';
  if (cost === null) return 'unknown';
  return estimated ? 'estimate' : 'agent';
}
