import type { LanguageModelV3CallOptions } from '@ai-sdk/provider';
import { urlOf } from '../address.ts';
import type { ReplayPart } from '../replay.ts';
import { chatMessages } from './chat-messages.ts';
import { ChatStream } from './chat-stream.ts';
import type { ProviderContext, Provider } from './provider.ts';
import { eventBatches, streamText } from './transport.ts';

/** The chat completions API. No two servers speak it alike, so baton writes and reads it without an SDK. */
export const openAiCompatible: Provider = {
  imagesInResults: false,

  async stream(context, options) {
    const text = streamText(context, urlOf(context.endpoint, '/chat/completions'), {
      headers: { 'content-type': 'application/json' },
      body: JSON.stringify(bodyOf(context, options)),
      signal: options.abortSignal,
    });
    const stream = new ChatStream();
    return { parts: stream.read(eventBatches(text)), keep: (parts) => keep(parts, stream) };
  },
};

function bodyOf(context: ProviderContext, options: LanguageModelV3CallOptions): object {
  const { endpoint, facts, refused } = context;
  const tools = options.tools?.flatMap((tool) =>
    tool.type === 'function'
      ? {
          type: 'function',
          function: { name: tool.name, description: tool.description, parameters: tool.inputSchema },
        }
      : [],
  );
  return {
    model: endpoint.model,
    [refused.has('max_tokens') ? 'max_completion_tokens' : 'max_tokens']: options.maxOutputTokens,
    temperature: options.temperature,
    top_p: options.topP,
    reasoning_effort: facts.reasoningEffort,
    messages: chatMessages(options.prompt, context),
    tools: tools?.length ? tools : undefined,
    stream: true,
    stream_options: refused.has('stream_options') ? undefined : { include_usage: true },
  };
}

/** Servers want their reasoning back: OpenRouter as `reasoning_details`, and Gemini as signatures on its calls. */
function keep(parts: ReplayPart[], { reasoningField, reasoningDetails }: ChatStream): ReplayPart[] {
  const signatures = parts.filter((part) => part.type === 'call' && part.providerOptions);
  if (reasoningDetails.length > 0) {
    const openaiCompatible = { reasoning_details: reasoningDetails };
    return [{ type: 'message', providerOptions: { openaiCompatible } }, ...signatures];
  }
  if (!reasoningField) return signatures;
  const thoughts = parts.filter((part) => part.type === 'reasoning');
  return [
    { type: 'message', providerOptions: { openaiCompatible: { reasoningField } } },
    ...thoughts,
    ...signatures,
  ];
}
