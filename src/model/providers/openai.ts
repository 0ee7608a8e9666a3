import { createHash } from 'node:crypto';
import { OpenAIResponsesLanguageModel } from '@ai-sdk/openai/internal';
import { urlOf } from '../address.ts';
import type { ReplayPart } from '../replay.ts';
import type { Provider } from './provider.ts';
import { streamingFetch } from './transport.ts';
import { checkTypedStream } from './typed-stream.ts';

/** The Responses API, with nothing stored on the server. */
export const openAi: Provider = {
  imagesInResults: true,

  async stream(context, options) {
    const { endpoint, facts, refused } = context;
    const model = new OpenAIResponsesLanguageModel(endpoint.model, {
      provider: 'openai.responses',
      url: ({ path }) => urlOf(endpoint, path),
      headers: () => ({}),
      fetch: streamingFetch(context),
    });
    const opening = JSON.stringify(options.prompt.slice(0, 2));
    const { stream } = await model.doStream({
      ...options,
      includeRawChunks: true,
      // Left unsaid, the API makes every optional argument a required one.
      tools: options.tools?.map((tool) => ({ ...tool, strict: false })),
      providerOptions: {
        openai: {
          store: false,
          reasoningEffort: facts.reasoningEffort,
          // The SDK goes by the name, and drops the effort for one that it does not know, such as an Azure deployment's.
          forceReasoning: facts.reasoningEffort && facts.reasoning !== false ? true : undefined,
          reasoningSummary: refused.has('summaries') ? undefined : 'auto',
          // Sends a conversation's requests to the machine that has its prefix.
          promptCacheKey: createHash('sha256').update(opening).digest('hex').slice(0, 32),
        },
      },
    });
    return { parts: checkTypedStream(stream), keep };
  },
};

/** Each encrypted thought once, and whether the text was a remark or the answer. No item ids: none was stored. */
function keep(parts: ReplayPart[]): ReplayPart[] {
  const kept = new Map<unknown, ReplayPart>();
  for (const part of parts) {
    const { itemId, reasoningEncryptedContent, phase } = part.providerOptions?.openai ?? {};
    if (part.type === 'reasoning' && reasoningEncryptedContent) {
      kept.set(itemId, { ...part, providerOptions: { openai: { reasoningEncryptedContent } } });
    } else if (part.type === 'text' && phase) {
      kept.set(itemId, { ...part, providerOptions: { openai: { phase } } });
    }
  }
  return [...kept.values()];
}
