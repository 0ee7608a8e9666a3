import { AnthropicMessagesLanguageModel } from '@ai-sdk/anthropic/internal';
import type { LanguageModelV3Prompt } from '@ai-sdk/provider';
import { urlOf } from '../address.ts';
import type { ReplayPart } from '../replay.ts';
import { cacheMarks } from './cache-marks.ts';
import { thinkingOptions } from './claude-thinking.ts';
import type { Provider } from './provider.ts';
import { streamingFetch } from './transport.ts';
import { checkTypedStream } from './typed-stream.ts';

const BREAKPOINT = { anthropic: { cacheControl: { type: 'ephemeral' } } };

/** The Messages API. */
export const anthropic: Provider = {
  imagesInResults: true,

  async stream(context, options) {
    const { endpoint, facts } = context;
    const model = new AnthropicMessagesLanguageModel(endpoint.model, {
      provider: 'anthropic.messages',
      baseURL: endpoint.baseUrl,
      buildRequestUrl: () => urlOf(endpoint, '/messages'),
      headers: { 'anthropic-beta': endpoint.headers?.['anthropic-beta'] },
      fetch: streamingFetch(context),
    });
    const { stream } = await model.doStream({
      ...options,
      includeRawChunks: true,
      ...thinkingOptions(endpoint.model, facts, options),
      prompt: withBreakpoints(options.prompt),
    });
    return { parts: checkTypedStream(stream), keep: (parts) => parts.filter(isSigned) };
  },
};

function withBreakpoints(prompt: LanguageModelV3Prompt): LanguageModelV3Prompt {
  const marked = cacheMarks(prompt);
  return prompt.map((message, index) =>
    marked.includes(index) ? { ...message, providerOptions: BREAKPOINT } : message,
  );
}

function isSigned({ type, providerOptions }: ReplayPart): boolean {
  const { signature, redactedData } = providerOptions?.anthropic ?? {};
  return type === 'reasoning' && Boolean(signature || redactedData);
}
