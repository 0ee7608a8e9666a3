import { getModelCapabilities } from '@ai-sdk/anthropic/internal';
import type { JSONObject, LanguageModelV3CallOptions, LanguageModelV3Prompt } from '@ai-sdk/provider';
import type { ReasoningEffort } from '../../protocol/endpoint.ts';
import type { Facts } from '../facts.ts';

/** Lets a model with a budget think between calls too. */
const INTERLEAVED = 'interleaved-thinking-2025-05-14';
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
function claudeVersion(model: string): number {
  const [, major = 0, minor = 0] = /claude-(?:[a-z]+-)?(\d+)(?:[-.](\d)(?!\d))?/.exec(model) ?? [];
  return Number(`${major}.${minor}`);
}

/** How much the model thinks, and the limit on thinking and answer together. */
export function thinkingOptions(
  model: string,
  facts: Facts,
  { prompt, maxOutputTokens: limit = facts.maxOutputTokens }: LanguageModelV3CallOptions,
): Pick<LanguageModelV3CallOptions, 'maxOutputTokens' | 'providerOptions'> {
  const version = claudeVersion(model);
  const { reasoningEffort, adaptiveThinking = version >= 4.6 } = facts;
  if (adaptiveThinking) {
    return { maxOutputTokens: limit, providerOptions: { anthropic: adaptive(model, reasoningEffort) } };
  }
  if (limit === undefined) return {};
  const budgetTokens = Math.min(BUDGETS[reasoningEffort ?? 'none'], Math.floor(limit * 0.75));
  if (budgetTokens < MIN_BUDGET || turnBeganWithoutThinking(prompt)) return { maxOutputTokens: limit };
  return {
    // The SDK adds the budget back.
    maxOutputTokens: limit - budgetTokens,
    providerOptions: {
      anthropic: {
        thinking: { type: 'enabled', budgetTokens },
        anthropicBeta: version >= 4 ? [INTERLEAVED] : [],
      },
    },
  };
}

function adaptive(model: string, effort: ReasoningEffort | undefined): JSONObject {
  const alwaysThinks = getModelCapabilities(model).rejectsThinkingDisabled;
  if (effort === 'none' && !alwaysThinks) return { thinking: { type: 'disabled' } };
  // These models tie a thought to all that came before it, and would refuse a request after pruning or compaction.
  const isBound = alwaysThinks && claudeVersion(model) >= 5.1;
  const blockBinding = isBound ? { prefixMismatchBehavior: 'drop_block' } : undefined;
  return {
    thinking: { type: 'adaptive', display: 'summarized', blockBinding },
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
