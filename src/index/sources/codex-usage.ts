import { type Fields, fieldsOf, isFields, stringOf, timeOf } from '../../system/fields.ts';
import { countOf } from './counts.ts';
import type { CountUsage } from './reader.ts';

/** What a rollout's earlier records say about its next request. */
export interface UsageState {
  at: number;
  model?: string;
  /** The turn, or else the thread that was forked first. A fork's copy of a request has the same. */
  scope?: string;
  /** The thread's running totals. */
  totals?: Fields;
  /** The totals say nothing new: this turn's requests have records of their own, or a fork has yet to make one. */
  ignoreTotals?: 'turn' | 'fork';
}

/** Counts the requests in a rollout's records, and returns the state to go on from. */
export function countRollout(records: Iterable<Fields>, before: UsageState, count: CountUsage): UsageState {
  const state = { ...before };

  function countRequest(used: Fields, totals: Fields): void {
    count({
      id: [state.scope, totals.input_tokens, totals.output_tokens, used.input_tokens].join(':'),
      at: state.at,
      model: state.model,
      inputTokens: countOf(used.input_tokens),
      cachedTokens: countOf(used.cached_input_tokens),
      cacheWriteTokens: countOf(used.cache_write_input_tokens),
      outputTokens: countOf(used.output_tokens),
    });
  }

  for (const record of records) {
    const payload = fieldsOf(record.payload);
    state.at = timeOf(record.timestamp) ?? state.at;
    if (record.type === 'session_meta') {
      state.scope = stringOf(payload.forked_from_id) ?? stringOf(payload.id);
      if (payload.history_base) state.ignoreTotals = 'fork';
    } else if (record.type === 'turn_context' || payload.type === 'task_started') {
      const turn = stringOf(payload.turn_id) ?? state.scope;
      if (turn !== state.scope && state.ignoreTotals === 'turn') state.ignoreTotals = undefined;
      state.scope = turn;
      state.model = stringOf(payload.model) ?? state.model;
    } else if (record.type === 'response_item') {
      const fromModel = payload.type !== 'message' || payload.role === 'assistant';
      if (fromModel && state.ignoreTotals === 'fork') state.ignoreTotals = undefined;
    } else if (record.type === 'token_usage_record') {
      state.ignoreTotals = 'turn';
      state.model = stringOf(payload.model) ?? state.model;
      countRequest(fieldsOf(payload.usage), fieldsOf(payload.thread_token_usage));
    } else if (payload.type === 'token_count' && isFields(payload.info)) {
      const { total_token_usage: totals, last_token_usage: last } = payload.info;
      const growth = growthOf(fieldsOf(totals), state.totals ?? {});
      // Codex repeats the event whenever it hears of its rate limits.
      const repeated = isFields(totals) && growth.input_tokens === 0 && growth.output_tokens === 0;
      if (!repeated && !state.ignoreTotals)
        countRequest(isFields(last) ? last : growth, isFields(totals) ? totals : { input_tokens: state.at });
      state.totals = fieldsOf(totals);
    }
  }
  return state;
}

function growthOf(totals: Fields, earlier: Fields): Fields {
  const names = ['input_tokens', 'cached_input_tokens', 'cache_write_input_tokens', 'output_tokens'];
  return Object.fromEntries(names.map((name) => [name, countOf(totals[name]) - countOf(earlier[name])]));
}
