import type { LanguageModelV3StreamPart, LanguageModelV3Usage } from '@ai-sdk/provider';
import { UserError } from '../protocol/errors.ts';
import type { ModelCall, ModelReply, ModelRequest } from '../protocol/model.ts';
import { parseArguments } from './calls.ts';
import type { ReplayPart } from './replay.ts';
import { StreamError } from './stream-error.ts';
import { type Say, ThinkTagSplitter } from './think-tags.ts';

/** Far above any model's output limit: only a server stuck in a loop gets here. */
const MAX_REPLY_LENGTH = 8_000_000;

type Finish = Extract<LanguageModelV3StreamPart, { type: 'finish' }>;

/** Reads a stream to its end. It rejects unless the reply was complete, so no partial call can run. */
export async function collectReply(
  parts: AsyncIterable<LanguageModelV3StreamPart>,
  onDelta: ModelRequest['onDelta'],
): Promise<{ reply: ModelReply; replayable: ReplayPart[] }> {
  const said = { text: '', reasoning: '' };
  const say: Say = (channel, text) => {
    said[channel] += text;
    if (text) onDelta?.(channel, text);
  };
  const splitter = new ThinkTagSplitter(say);
  const calls: ModelCall[] = [];
  const thoughts = new Map<string, Extract<ReplayPart, { type: 'reasoning' }>>();
  const attachments: ReplayPart[] = [];
  let finish: Finish | undefined;
  let length = 0;

  for await (const part of parts) {
    if ('delta' in part && (length += part.delta.length) > MAX_REPLY_LENGTH) {
      throw new UserError(
        'The model wrote over 8 million characters without stopping. Set max_output_tokens.',
      );
    }
    switch (part.type) {
      case 'text-delta':
        splitter.push(part.delta);
        break;
      case 'text-end':
        attachments.push({ type: 'text', providerOptions: part.providerMetadata });
        break;
      case 'reasoning-start':
      case 'reasoning-delta':
      case 'reasoning-end': {
        if (part.type === 'reasoning-start' && !thoughts.has(part.id) && /\S$/.test(said.reasoning.slice(-1)))
          say('reasoning', '\n\n');
        const delta = 'delta' in part ? part.delta : '';
        const { text = '', providerOptions } = thoughts.get(part.id) ?? {};
        thoughts.set(part.id, {
          type: 'reasoning',
          text: text + delta,
          providerOptions: part.providerMetadata ?? providerOptions,
        });
        say('reasoning', delta);
        break;
      }
      case 'tool-call':
        attachments.push({ type: 'call', index: calls.length, providerOptions: part.providerMetadata });
        calls.push({ id: part.toolCallId, name: part.toolName, ...parseArguments(part.input) });
        break;
      case 'finish':
        finish = part;
        break;
      case 'error':
        throw new StreamError(part.error);
    }
  }
  if (!finish) throw new StreamError('the reply ended before it was complete');
  splitter.end();

  const ending = finish.finishReason.unified;
  if (ending === 'content-filter' && !said.text && calls.length === 0) {
    throw new UserError(
      "The server's content filter blocked the reply. Reword the request, or use another model.",
    );
  }
  const reply = {
    text: said.text,
    reasoning: said.reasoning.trim() || undefined,
    calls,
    truncated: ending === 'length',
    usage: usageOf(finish.usage),
  };
  return { reply, replayable: [...thoughts.values(), ...attachments] };
}

function usageOf({ inputTokens, outputTokens }: LanguageModelV3Usage): ModelReply['usage'] {
  // Some servers that do not count send zeros.
  if (!inputTokens.total) return undefined;
  return {
    inputTokens: inputTokens.total,
    outputTokens: outputTokens.total ?? 0,
    cachedTokens: inputTokens.cacheRead ?? 0,
  };
}
