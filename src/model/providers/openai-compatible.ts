import { OpenAICompatibleChatLanguageModel } from '@ai-sdk/openai-compatible';
import type { ReplayPart } from '../replay.ts';
import { urlOf } from '../address.ts';
import { alternate } from './alternate.ts';
import { ChatStreamMender } from './chat-stream.ts';
import type { Provider } from './provider.ts';
import { streamingFetch } from './transport.ts';

const NAME = 'compatible';

/** The chat completions API, as Ollama, llama.cpp, vLLM, LM Studio and OpenRouter speak it. */
export const openAiCompatible: Provider = {
  imagesInResults: false,

  async stream(connection, options) {
    const { endpoint, refused } = connection;
    const mender = new ChatStreamMender();
    const model = new OpenAICompatibleChatLanguageModel(endpoint.model, {
      provider: NAME,
      includeUsage: true,
      url: ({ path }) => urlOf(endpoint, path),
      headers: () => ({}),
      fetch: streamingFetch(connection, (batches) => mender.mend(batches)),
    });
    const providerOptions = { [NAME]: { reasoningEffort: endpoint.reasoningEffort } };
    const prompt = refused.has('repeated roles') ? alternate(options.prompt) : options.prompt;
    const { stream } = await model.doStream({ ...options, prompt, providerOptions });
    return { parts: stream, keep: (parts) => keep(parts, mender) };
  },
};

/**
 * A server that sends `reasoning_content` may insist on seeing it again beside the calls that it led to,
 * while one that sends `reasoning` may reject that field. Gemini wants the signatures on its calls back,
 * and OpenRouter its `reasoning_details`.
 */
function keep(
  parts: ReplayPart[],
  { sentReasoningContent, reasoningDetails }: ChatStreamMender,
): ReplayPart[] {
  if (!parts.some((part) => part.type === 'call')) return [];
  if (reasoningDetails.length > 0) {
    return [
      { type: 'message', providerOptions: { openaiCompatible: { reasoning_details: reasoningDetails } } },
    ];
  }
  return parts.flatMap((part): ReplayPart[] => {
    if (part.type === 'reasoning') return sentReasoningContent ? [part] : [];
    const google = part.providerOptions?.[NAME];
    return google ? [{ ...part, providerOptions: { google } }] : [];
  });
}
