import type { IncomingMessage } from 'node:http';
import { ReadableStream } from 'node:stream/web';
import { OpenAICompatibleChatLanguageModel } from '@ai-sdk/openai-compatible';
import { headersFor } from '../headers.ts';
import { MAX_ERROR_BYTES, ResponseError } from '../http.ts';
import type { ReplayPart } from '../replay.ts';
import { ChatStreamMender } from './chat-stream.ts';
import { askLoadedWindow } from './loaded-window.ts';
import type { Provider } from './provider.ts';

const NAME = 'compatible';

/** The chat completions API, as Ollama, llama.cpp, vLLM, LM Studio and OpenRouter speak it. */
export const openAiCompatible: Provider = {
  async stream({ endpoint, http }, options) {
    const mender = new ChatStreamMender();
    const model = new OpenAICompatibleChatLanguageModel(endpoint.model, {
      provider: NAME,
      includeUsage: true,
      url: ({ path }) => endpoint.baseUrl + path,
      headers: () => ({}),
      async fetch(url, init) {
        const headers = { ...headersFor(endpoint), 'content-type': 'application/json' };
        const response = await http(String(url), {
          headers,
          body: String(init?.body),
          signal: options.abortSignal,
        });
        return new Response(ReadableStream.from(mender.mend(events(response))));
      },
    });
    const { stream } = await model.doStream(options);
    return { parts: stream, keep: (parts) => keep(parts, mender.sentReasoningContent) };
  },

  loadedWindow: (connection, signal) =>
    askLoadedWindow(connection, { headers: headersFor(connection.endpoint), signal }),
};

/** Goes by the first character, since servers mislabel streams: a 200 that holds a page or plain JSON is a failure. */
async function* events(response: IncomingMessage): AsyncGenerator<string> {
  let start = '';
  let isStream = false;
  for await (const chunk of response.setEncoding('utf8')) {
    isStream ||= /^\s*[^\s{<]/.test((start += chunk));
    if (isStream) yield chunk;
    else if (start.length > MAX_ERROR_BYTES) break;
  }
  if (!isStream && start.trim()) throw new ResponseError(response, start);
}

/**
 * A server that sends `reasoning_content` may insist on seeing it again beside the calls that it led to,
 * while one that sends `reasoning` may reject that field. Gemini wants the signatures on its calls back.
 */
function keep(parts: ReplayPart[], wantsReasoning: boolean): ReplayPart[] {
  const hasCalls = parts.some((part) => part.type === 'call');
  return parts.flatMap((part): ReplayPart[] => {
    if (part.type === 'reasoning') return wantsReasoning && hasCalls ? [part] : [];
    const google = part.providerOptions?.[NAME];
    return google ? [{ ...part, providerOptions: { google } }] : [];
  });
}
