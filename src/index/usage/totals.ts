import type { Database } from 'better-sqlite3';
import manifest from '../../../package.json' with { type: 'json' };
import type { PriceList } from '../../model/prices.ts';

export const PERIOD_MS = 15 * 60_000;
const PRICE_LIST_VERSION = `${manifest.version} ${manifest.devDependencies['@pydantic/genai-prices']}`;
/** The sizes of input above which some model in the price list charges more. */
const PRICE_STEPS = [100_000, 128_000, 200_000, 256_000, 272_000, 512_000];
/** Few enough that another baton soon gets its turn to write. */
const SESSIONS_PER_COMMIT = 1000;

/**
 * Of a request's copies, the fullest counts, and then the earliest. Pricing each request would take longer than
 * indexing it, so alike ones are priced by their mean. They share a period, a model and a size.
 */
const COUNTED_REQUESTS = `
  SELECT session, at / ${PERIOD_MS} * ${PERIOD_MS} AS period, agent, model, pricing, sum(calls) AS calls,
    sum(input) AS input, sum(cached) AS cached, sum(cache_write) AS written, sum(long_cache_write) AS long,
    sum(output) AS output, sum(cost) AS cost
  FROM requests own WHERE session = ? AND NOT EXISTS (
    SELECT 1 FROM request_ids ids CROSS JOIN requests copy USING (session, id)
    WHERE ids.id = own.id AND ids.session != own.session
      AND (-copy.output, copy.at, copy.cost IS NULL, copy.session) < (-own.output, own.at, own.cost IS NULL, own.session))
  GROUP BY period, agent, model, pricing, ${PRICE_STEPS.map((step) => `input / calls > ${step}`).join(', ')}`;

interface AlikeRequests {
  period: number;
  model: string;
  pricing: string;
  calls: number;
  input: number;
  cached: number;
  written: number;
  long: number;
  output: number;
  cost: number | null;
}

/** Brings the totals up to date with the requests. It is apart from a refresh, so that a search never waits for prices. */
export async function updateTotals(db: Database): Promise<void> {
  const stale = db
    .prepare<[], number>(`SELECT session FROM stale_totals LIMIT ${SESSIONS_PER_COMMIT}`)
    .pluck();
  if (db.prepare('SELECT version FROM price_list').pluck().get() !== PRICE_LIST_VERSION) {
    db.transaction(() => {
      db.exec('INSERT OR IGNORE INTO stale_totals SELECT session FROM usage_totals');
      db.prepare('UPDATE price_list SET version = ?').run(PRICE_LIST_VERSION);
    }).immediate();
  }
  if (stale.get() === undefined) return;

  const prices = await (await import('../../model/prices.ts')).loadPrices();
  const addIds = db.prepare(
    `INSERT OR IGNORE INTO request_ids
     SELECT id, session FROM requests WHERE session IN (SELECT value FROM json_each(?)) ORDER BY id`,
  );
  const sharers = db
    .prepare<[number], number>(
      'SELECT DISTINCT copy.session FROM requests own JOIN request_ids copy USING (id) WHERE own.session = ?',
    )
    .pluck();
  const counted = db.prepare<[number], AlikeRequests>(COUNTED_REQUESTS);
  const drop = db.prepare('DELETE FROM usage_totals WHERE session = ?');
  const add = db.prepare(
    `INSERT INTO usage_totals
     SELECT key, @period, @agent, @model, workspace, @input, @cached, @output, @cost, @estimated
     FROM sessions WHERE key = @session`,
  );
  const done = db.prepare('DELETE FROM stale_totals WHERE session = ?');

  const totalSome = db.transaction(() => {
    const sessions = stale.all();
    addIds.run(JSON.stringify(sessions));
    // A session's new rows may take the place of another's copies.
    for (const session of new Set(sessions.flatMap((each) => [each, ...sharers.all(each)]))) {
      drop.run(session);
      for (const alike of counted.all(session)) {
        const cost = alike.pricing === 'catalogue' ? estimate(alike, prices) : alike.cost;
        add.run({ ...alike, cost, estimated: Number(cost !== null && alike.pricing !== 'agent') });
      }
    }
    for (const session of sessions) done.run(session);
  });
  while (stale.get() !== undefined) totalSome.immediate();
}

function estimate(alike: AlikeRequests, prices: PriceList): number | null {
  const { model, period, calls } = alike;
  const mean = prices(
    { model, at: period },
    {
      inputTokens: alike.input / calls,
      cachedTokens: alike.cached / calls,
      cacheWriteTokens: alike.written / calls,
      longCacheWriteTokens: alike.long / calls,
      outputTokens: alike.output / calls,
    },
  );
  return mean === undefined ? null : mean * calls;
}
