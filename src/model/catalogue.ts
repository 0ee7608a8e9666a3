import { MODEL_CONFIGS, type ModelConfig, ModelProvider } from 'llm-zoo';
import { bareName, type ModelSpec } from './model-spec.ts';

const ENTRIES = Object.values(MODEL_CONFIGS);

/** What the model's maker publishes, from the bundled catalogue. */
export async function lookUp(model: string): Promise<ModelSpec> {
  const name = bareName(model);
  // A model has an entry for each of its modes, the current ones first.
  const modes = entriesNamed(name);
  const [entry] = modes;
  if (!entry) {
    const relative = relativeOf(name);
    return relative ? limitsOf(relative) : earlyGpt(name);
  }
  const { provider, capabilities } = entry;
  return {
    ...limitsOf(entry),
    vision: capabilities.supportsVision,
    reasoning: modes.some((mode) => mode.capabilities.supportsReasoning),
    // From GPT-5.1 on, many do not reason unless asked to. A pro model always does, and may refuse a lower effort.
    needsEffort:
      provider === ModelProvider.OPENAI && capabilities.supportsReasoningEffort && !name.endsWith('-pro'),
  };
}

function entriesNamed(name: string): ModelConfig[] {
  return ENTRIES.filter(({ fullName, shortName }) => [fullName, shortName].map(bareName).includes(name));
}

/** `gpt-5.1-codex` has the limits of `gpt-5.1`. Variants for chat and for speed have less. */
function relativeOf(name: string): ModelConfig | undefined {
  const shorter = name.replace(/-[^-]*$/, '');
  if (shorter === name || /-(chat|spark)\b/.test(name)) return undefined;
  return entriesNamed(shorter)[0] ?? relativeOf(shorter);
}

/** The price list has these. For other names it guesses too freely: it gives `gpt-5-chat` the window of `gpt-5`. */
async function earlyGpt(name: string): Promise<ModelSpec> {
  if (!/^gpt-[34]/.test(name)) return {};
  const { calcPrice } = await import('@pydantic/genai-prices');
  return { window: calcPrice({}, name)?.model.context_window };
}

function limitsOf({ fullName, contextWindow, maxOutputTokens }: ModelConfig): ModelSpec {
  // These keep the output's share of the window from a request, however short the reply.
  const reserved = /^gpt-[5-9]/.test(fullName) ? maxOutputTokens : 0;
  return { window: contextWindow - reserved, outputLimit: maxOutputTokens };
}
