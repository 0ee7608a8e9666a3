import { isHosted } from '../config/presets.ts';
import type { Endpoint } from '../protocol/endpoint.ts';
import type { ModelSpec } from './model-spec.ts';

/** What to allow for instructions and tools, at least, so that the picker, doctor and a session agree. */
const USUAL_PREAMBLE = 4000;
/** Enough for a task, a few files and a reply. */
const LEAST_ROOM = 10_000;

const LARGER_WINDOW: Record<NonNullable<ModelSpec['runtime']>, string> = {
  Ollama: 'Restart Ollama with OLLAMA_CONTEXT_LENGTH=32768 or more, or raise the context length in its app.',
  'llama.cpp': 'Restart llama-server with --ctx-size 32768 or more.',
  'LM Studio': 'In LM Studio, load the model with a context length of 32768 or more.',
  vLLM: 'Restart vLLM with --max-model-len 32768 or more.',
};

export function howToEnlargeWindow({ runtime }: ModelSpec): string {
  return runtime
    ? LARGER_WINDOW[runtime]
    : 'Load the model with a larger context (OLLAMA_CONTEXT_LENGTH, for Ollama), or use another model.';
}

/** Why a model that answers would still fail at coding, each with its remedy. */
export function shortcomingsOf(endpoint: Endpoint, spec: ModelSpec, preamble = 0): string[] {
  const taken = Math.max(preamble, USUAL_PREAMBLE);
  return [smallWindow(endpoint, spec, taken), noTools(endpoint, spec)].flatMap((text) => text ?? []);
}

function smallWindow(endpoint: Endpoint, spec: ModelSpec, preamble: number): string | undefined {
  const { model, contextWindow } = endpoint;
  // A service's limit on tokens a minute acts as a window too.
  const remedy = isHosted(endpoint)
    ? 'Use another model, or a plan with higher limits.'
    : howToEnlargeWindow(spec);
  const tooSmall = (window: number): string =>
    `${model} has a window of ${window.toLocaleString('en-US')} tokens, which leaves little room after its ` +
    'instructions and tools, so it will lose track of its task.';
  if (spec.window && spec.window < preamble + LEAST_ROOM) return `${tooSmall(spec.window)} ${remedy}`;
  // Whoever set a small window meant to, so it has to be worse before it is worth a word.
  if (contextWindow && contextWindow < preamble * 2)
    return `${tooSmall(contextWindow)} Raise context_window.`;
  return undefined;
}

function noTools({ model }: Endpoint, { tools, runtime }: ModelSpec): string | undefined {
  if (tools !== false) return undefined;
  const effect = 'so it cannot read, edit or run anything. Use a model made for tool calling';
  return runtime === 'llama.cpp'
    ? `The chat template of ${model} has no tools, ${effect}, or give llama-server a template that has them with --chat-template-file.`
    : `${model} takes no tools, ${effect}.`;
}
