import { AnthropicMessagesLanguageModel } from '@ai-sdk/anthropic/internal';
import type { LanguageModelV3Prompt } from '@ai-sdk/provider';
import { urlOf } from '../address.ts';
import type { ReplayPart } from '../replay.ts';
import { thinkingOptions } from './claude-thinking.ts';
import type { Provider } from './provider.ts';
import { streamingFetch } from './transport.ts';
import { checkTypedStream } from './typed-stream.ts';

const BREAKPOINT = { anthropic: { cacheControl: { type: 'ephemeral' } } };

/** The Messages API. */
export const anthropic: Provider = {
  imagesInResults: true,

  async stream(connection, options) {
    const { endpoint, facts } = connection;
    const model = new AnthropicMessagesLanguageModel(endpoint.model, {
      provider: 'anthropic.messages',
      baseURL: endpoint.baseUrl,
      buildRequestUrl: () => urlOf(endpoint, '/messages'),
      headers: { 'anthropic-beta': endpoint.headers?.['anthropic-beta'] },
      fetch: streamingFetch(connection, checkTypedStream),
    });
    const { stream } = await model.doStream({
      ...options,
      ...thinkingOptions(endpoint.model, facts, options),
      prompt: withBreakpoints(options.prompt),
    });
    return { parts: stream, keep: (parts) => parts.filter(isSigned) };
  },
};

/**
 * Caches the tools and system prompt, and the whole request. The end of the previous request is marked too,
 * because the server looks back only 20 blocks for it, and a step with many calls adds more.
 */
function withBreakpoints(prompt: LanguageModelV3Prompt): LanguageModelV3Prompt {
  const marked = [0, prompt.findLastIndex(({ role }) => role === 'assistant') - 1, prompt.length - 1];
  return prompt.map((message, index) =>
    marked.includes(index) ? { ...message, providerOptions: BREAKPOINT } : message,
  );
}

function isSigned({ type, providerOptions }: ReplayPart): boolean {
  const { signature, redactedData } = providerOptions?.anthropic ?? {};
  return type === 'reasoning' && Boolean(signature || redactedData);
}
