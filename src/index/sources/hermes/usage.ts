import { type Fields, numberOf, stringOf } from '../../../system/fields.ts';
import { countOf, recordedCost } from '../counts.ts';
import type { RequestUsage } from '../reader.ts';
import type { StoreDatabase } from '../store-database.ts';

/** Both `sessions` and `session_model_usage` have these. */
export const USAGE_COLUMNS = [
  'model',
  'api_call_count',
  'input_tokens',
  'cache_read_tokens',
  'cache_write_tokens',
  'output_tokens',
  'estimated_cost_usd',
  'actual_cost_usd',
];

/** Hermes keeps only totals: for each session, and in later versions for each of a session's models. */
export function usageReader(database: StoreDatabase): (session: Fields) => RequestUsage[] {
  const columns = database.columns('session_model_usage', ['session_id', 'last_seen', ...USAGE_COLUMNS]);
  const byModel = new Map<unknown, Fields[]>();
  const rows =
    columns.length > 0 ? database.all(`SELECT ${columns.join(', ')} FROM session_model_usage`) : [];
  for (const row of rows) if (!byModel.get(row.session_id)?.push(row)) byModel.set(row.session_id, [row]);

  return (session) =>
    (byModel.get(session.id) ?? [session]).map((row, index) => ({
      id: `${session.id}:${index}`,
      at:
        (numberOf(row.last_seen ?? session.last_activity_at ?? session.ended_at ?? session.started_at) ?? 0) *
        1000,
      model: stringOf(row.model),
      calls: countOf(row.api_call_count),
      inputTokens:
        countOf(row.input_tokens) + countOf(row.cache_read_tokens) + countOf(row.cache_write_tokens),
      cachedTokens: countOf(row.cache_read_tokens),
      cacheWriteTokens: countOf(row.cache_write_tokens),
      outputTokens: countOf(row.output_tokens),
      cost: recordedCost(row.actual_cost_usd) ?? recordedCost(row.estimated_cost_usd),
      estimated: recordedCost(row.actual_cost_usd) === undefined,
    }));
}
