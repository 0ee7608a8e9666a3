import { estimateRequestTokens, COMPACT_AT, tokensOf } from '../../../model/tokens.ts';
import type { RequestContent, UsageMeter } from './usage-meter.ts';

const figure = (tokens: number): string => Math.round(tokens).toLocaleString('en');

/** What `/usage` shows: what fills the window now, and what the session has cost. */
export function usageReport(request: RequestContent, window: number, meter: UsageMeter): string {
  const { density, usage } = meter;
  const size = meter.sizeOf(request);
  const results = tokensOf(request.items.filter(({ type }) => type === 'tool'));
  const parts = {
    'system prompt': estimateRequestTokens({ ...request, tools: [], items: [] }),
    tools: estimateRequestTokens({ ...request, system: '', items: [] }),
    messages: tokensOf(request.items) - results,
    'tool output': results,
  };
  const row = (label: string, tokens: number): string =>
    `  ${label.padEnd(14)}${figure(tokens).padStart(11)}`;
  return [
    `Context: about ${figure(size)} of ${figure(window)} tokens (${Math.ceil((100 * size) / window)}%), compacts at ${COMPACT_AT * 100}%`,
    ...Object.entries(parts).map(([label, tokens]) => row(label, tokens * density)),
    'Tokens in this session',
    row('input', usage.inputTokens),
    row('of it cached', usage.cachedTokens),
    row('output', usage.outputTokens),
  ].join('\n');
}
