import type { JSONValue, LanguageModelV3Message as Message } from '@ai-sdk/provider';
import { tagged } from '../../system/text.ts';
import { idOfLength } from '../calls.ts';
import { cacheMarks } from './cache-marks.ts';
import type { ReasoningField } from './chat-stream.ts';
import type { ProviderContext } from './provider.ts';

type ContentPart = { type: 'text'; text: string } | { type: 'image_url'; image_url: { url: string } };

interface ChatCall {
  id: string;
  type: 'function';
  function: { name: string; arguments: string };
  extra_content?: { google: { thought_signature: JSONValue } };
}

interface ChatMessage extends Partial<Record<ReasoningField, string>> {
  role: Message['role'];
  content: string | ContentPart[] | null;
  tool_calls?: ChatCall[];
  tool_call_id?: string;
  reasoning_details?: JSONValue;
}

const FILLERS = { user: 'Go on.', assistant: 'Noted.' };

/** The conversation as chat messages, in the form that this server and its model's template take. */
export function chatMessages(prompt: Message[], context: ProviderContext): ChatMessage[] {
  const { endpoint, refused } = context;
  const ids = callIds(prompt, context);
  let messages = prompt.flatMap((message) => toChat(message, ids, context));
  if (refused.has('calls')) messages = messages.map(withCallsAsText);
  else if (refused.has('parallel calls')) messages = oneCallEach(messages);
  if (refused.has('repeated roles')) messages = alternate(messages);
  return /claude/i.test(endpoint.model) && !refused.has('cache_control')
    ? withCacheMarks(messages)
    : messages;
}

function toChat(message: Message, ids: Map<string, string>, context: ProviderContext): ChatMessage[] {
  const { role } = message;
  switch (role) {
    case 'system':
      return [{ role, content: message.content }];
    case 'user': {
      const parts = message.content.map((part): ContentPart =>
        part.type === 'text'
          ? { type: 'text', text: part.text }
          : { type: 'image_url', image_url: { url: `data:${part.mediaType};base64,${part.data}` } },
      );
      return [{ role, content: parts.length === 1 && parts[0]?.type === 'text' ? parts[0].text : parts }];
    }
    case 'tool':
      return message.content.flatMap((part) =>
        part.type === 'tool-result' && 'value' in part.output
          ? { role, tool_call_id: ids.get(part.toolCallId), content: String(part.output.value) }
          : [],
      );
    case 'assistant': {
      const text = message.content.flatMap((part) => (part.type === 'text' ? part.text : [])).join('\n\n');
      const calls = message.content.flatMap((part): ChatCall[] => {
        if (part.type !== 'tool-call') return [];
        const signature = part.providerOptions?.google?.thoughtSignature ?? context.demands.callSignature;
        return [
          {
            id: ids.get(part.toolCallId) ?? part.toolCallId,
            type: 'function',
            function: { name: part.toolName, arguments: JSON.stringify(part.input) },
            extra_content: signature ? { google: { thought_signature: signature } } : undefined,
          },
        ];
      });
      const tool_calls = calls.length > 0 ? calls : undefined;
      return [{ role, content: text || null, ...reasoningOf(message, context), tool_calls }];
    }
  }
}

/** Reasoning goes back under the name that it came by, unless the server has since asked for another. */
function reasoningOf(
  { content, providerOptions }: Extract<Message, { role: 'assistant' }>,
  { refused, demands }: ProviderContext,
): Partial<ChatMessage> {
  const { reasoning_details, reasoningField } = providerOptions?.openaiCompatible ?? {};
  const thought = content.find((part) => part.type === 'reasoning')?.text;
  const arrivedAs = reasoningField === 'reasoning' ? 'reasoning' : 'reasoning_content';
  const field = demands.reasoningField ?? arrivedAs;
  const isSent = demands.reasoningField ?? (!refused.has(field) && (thought ?? reasoningField) !== undefined);
  return { reasoning_details, ...(isSent && { [field]: thought ?? '' }) };
}

/** What each call's id becomes. Some models read meaning into it, and Kimi takes the tool's name from it. */
function callIds(prompt: Message[], { endpoint, demands }: ProviderContext): Map<string, string> {
  const length =
    demands.callIdLength ?? (/(mi|dev|code|mini|magi)stral|[mp]ixtral/i.test(endpoint.model) ? 9 : 0);
  const ids = new Map<string, string>();
  const taken = new Set<string>();
  for (const part of prompt.flatMap((message) => (message.role === 'assistant' ? message.content : []))) {
    if (part.type !== 'tool-call') continue;
    const own = part.providerOptions?.server?.id;
    let id = typeof own === 'string' && !taken.has(own) ? own : part.toolCallId;
    if (length) id = idOfLength(part.toolCallId, length);
    else if (/kimi/i.test(endpoint.model)) id = `functions.${part.toolName}:${ids.size}`;
    ids.set(part.toolCallId, id);
    taken.add(id);
  }
  return ids;
}

/** For a template that knows nothing of tools, such as Gemma 2's, after a switch from a model that did. */
function withCallsAsText(message: ChatMessage): ChatMessage {
  const { role, content, tool_calls: calls } = message;
  if (role === 'tool') return { role: 'user', content: tagged('result', String(content)) };
  if (!calls) return message;
  const told = calls.map((call) => `I used ${call.function.name} with ${call.function.arguments}.`);
  return { role, content: [content, ...told].filter(Boolean).join('\n') };
}

/** Llama 3.1's template takes one call to a message, so a step with several becomes several steps. */
function oneCallEach(messages: ChatMessage[]): ChatMessage[] {
  return messages.flatMap((message, at) => {
    if (message.role === 'tool') return [];
    // Each call has exactly one result, and they follow in order.
    const steps = message.tool_calls?.flatMap((call, index) => [
      { ...message, content: index === 0 ? message.content : null, tool_calls: [call] },
      ...messages.slice(at + 1 + index, at + 2 + index),
    ]);
    return steps ?? message;
  });
}

/**
 * The templates of Mistral and Gemma models want the user and the assistant to take turns, not counting calls and
 * results. A follow-up or an interruption breaks that, so this fills in the missing turns.
 */
function alternate(messages: ChatMessage[]): ChatMessage[] {
  let due: 'user' | 'assistant' = 'user';
  return messages.flatMap((message) => {
    if (message.role === 'system' || message.role === 'tool' || message.tool_calls) return message;
    if (message.role !== due) return [{ role: due, content: FILLERS[due] }, message];
    due = due === 'user' ? 'assistant' : 'user';
    return message;
  });
}

/** `cache_control` goes on a content part. Unmarked messages get parts too, so the prefix is the same next time. */
function withCacheMarks(messages: ChatMessage[]): ChatMessage[] {
  const marked = cacheMarks(messages);
  return messages.map((message, index) => {
    if (message.role === 'assistant' || message.content === null) return message;
    const parts: ContentPart[] =
      typeof message.content === 'string' ? [{ type: 'text', text: message.content }] : message.content;
    const at = marked.includes(index) ? parts.findLastIndex(({ type }) => type === 'text') : -1;
    const content = parts.map((part, each) =>
      each === at ? { ...part, cache_control: { type: 'ephemeral' } } : part,
    );
    return { ...message, content };
  });
}
