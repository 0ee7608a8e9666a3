import { hash } from 'node:crypto';
import type { Database } from 'better-sqlite3';
import type { CountUsage, RequestUsage } from '../sources/reader.ts';

/** 52 bits, which a number holds exactly. */
const ID_HEX_DIGITS = 13;

/** Keeps the requests of sessions, by key, and notes whose totals they put out of date. Write in a transaction. */
export class RequestStore {
  readonly #sql;

  constructor(db: Database) {
    this.#sql = {
      put: db.prepare(
        `REPLACE INTO requests
         SELECT @session, @id, @at, @agent, @model, @calls, @input, @cached, @written, @long, @output, @cost, @pricing
         WHERE NOT EXISTS (SELECT 1 FROM requests WHERE session = @session AND id = @id AND output > @output)`,
      ),
      drop: db.prepare('DELETE FROM requests WHERE session = ?'),
      stale: db.prepare('INSERT OR IGNORE INTO stale_totals VALUES (?)'),
      staleSharers: db.prepare(
        `INSERT OR IGNORE INTO stale_totals
         SELECT copy.session FROM requests own JOIN requests copy USING (id) WHERE own.session = ?`,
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
      this.#sql.put.run({
        session,
        id: Number.parseInt(hash('sha1', `${agent}:${usage.id}`).slice(0, ID_HEX_DIGITS), 16),
        at: Math.round(usage.at),
        agent: usage.agent ?? agent,
        model: usage.model ?? '',
        calls: usage.calls || 1,
        input: usage.inputTokens,
        cached: usage.cachedTokens,
        written: usage.cacheWriteTokens ?? 0,
        long: usage.longCacheWriteTokens ?? 0,
        output: usage.outputTokens,
        cost: usage.cost ?? null,
        pricing: pricingOf(usage),
      });
    };
  }

  /** A fork's copies of these requests may count from now on. */
  remove(session: number): void {
    this.#sql.staleSharers.run(session);
    this.#sql.drop.run(session);
  }
}

function pricingOf({ cost, estimated }: RequestUsage): string {
  if (cost === undefined) return 'catalogue';
  if (cost === null) return 'unknown';
  return estimated ? 'estimate' : 'agent';
}
