import { getModelCapabilities } from '@ai-sdk/anthropic/internal';
import type { JSONObject, LanguageModelV3CallOptions, LanguageModelV3Prompt } from '@ai-sdk/provider';
import type { Endpoint, ReasoningEffort } from '../../protocol/endpoint.ts';

/** The API insists on a limit. This holds a long file, and leaves most of the window to the request. */
const DEFAULT_MAX_TOKENS = 32_000;
const MIN_BUDGET = 1024;
const BUDGETS: Record<ReasoningEffort, number> = {
  none: 0,
  minimal: MIN_BUDGET,
  low: 4000,
  medium: 10_000,
  high: 16_000,
  xhigh: 24_000,
  max: 48_000,
};

/** 4.5 for `claude-sonnet-4-5-20250929`, 3.7 for `claude-3-7-sonnet`, and 0 for a model of another maker. */
export function claudeVersion(model: string): number {
  const [, major = 0, minor = 0] = /claude-(?:[a-z]+-)?(\d+)(?:[-.](\d)(?!\d))?/.exec(model) ?? [];
  return Number(`${major}.${minor}`);
}

/** How much the model thinks, and the limit on thinking and answer together. */
export function thinkingOptions(
  { model, maxOutputTokens, reasoningEffort }: Endpoint,
  prompt: LanguageModelV3Prompt,
): Pick<LanguageModelV3CallOptions, 'maxOutputTokens' | 'providerOptions'> {
  const version = claudeVersion(model);
  const ceiling = version > 0 ? getModelCapabilities(model).maxOutputTokens : Infinity;
  const limit = maxOutputTokens ?? Math.min(DEFAULT_MAX_TOKENS, ceiling);
  if (version >= 4.6) {
    return { maxOutputTokens: limit, providerOptions: { anthropic: adaptive(model, reasoningEffort) } };
  }
  const budgetTokens = Math.min(BUDGETS[reasoningEffort ?? 'none'], Math.floor(limit * 0.75));
  if (budgetTokens < MIN_BUDGET || turnBeganWithoutThinking(prompt)) return { maxOutputTokens: limit };
  return {
    // The SDK adds the budget back.
    maxOutputTokens: limit - budgetTokens,
    providerOptions: { anthropic: { thinking: { type: 'enabled', budgetTokens } } },
  };
}

function adaptive(model: string, effort: ReasoningEffort | undefined): JSONObject {
  if (effort === 'none' && !getModelCapabilities(model).rejectsThinkingDisabled) {
    return { thinking: { type: 'disabled' } };
  }
  return {
    thinking: { type: 'adaptive', display: 'summarized' },
    effort: effort === 'none' || effort === 'minimal' ? 'low' : effort,
  };
}

/** A budget cannot be turned on in the middle of a run of calls, such as one that another model began. */
function turnBeganWithoutThinking(prompt: LanguageModelV3Prompt): boolean {
  const steps = prompt.flatMap((message) => (message.role === 'assistant' ? [message.content] : []));
  const lastAnswer = steps.findLastIndex((parts) => parts.every(({ type }) => type !== 'tool-call'));
  const first = steps[lastAnswer + 1];
  return first !== undefined && first[0]?.type !== 'reasoning';
}
