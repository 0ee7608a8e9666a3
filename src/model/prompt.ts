import type {
  JSONSchema7,
  LanguageModelV3CallOptions,
  LanguageModelV3FilePart,
  LanguageModelV3Message as Message,
  LanguageModelV3TextPart,
  LanguageModelV3ToolCallPart,
  LanguageModelV3ToolResultPart,
} from '@ai-sdk/provider';
import type { Endpoint } from '../protocol/endpoint.ts';
import type { ModelRequest } from '../protocol/model.ts';
import { tagged } from '../system/text.ts';
import type { Image, Item, ItemOf } from '../protocol/transcript.ts';
import { claimStableId, validName } from './calls.ts';
import { readReplay, type ReplayPart } from './replay.ts';
import type { Workarounds } from './workarounds.ts';

const NO_RESULT = 'This call was interrupted, and has no result.';
const NO_IMAGES = '\n[The image was left out: this model does not take images.]';
const REFUSED_IMAGE =
  '\n[An image was left out: the server refused it. A smaller one, or another format, may pass.]';
const SUMMARY = 'The earlier part of this conversation was replaced by this summary:';

type AssistantPart = Extract<Message, { role: 'assistant' }>['content'][number];

export interface PromptTarget {
  endpoint: Endpoint;
  images: 'in results' | 'after results' | 'none';
  workarounds: Pick<Workarounds, 'staleReplays' | 'refusedImages' | 'refusedTools'>;
}

/** A valid request from any history. What an item becomes never depends on later turns, so prefixes stay cached. */
export function toCallOptions(request: ModelRequest, target: PromptTarget): LanguageModelV3CallOptions {
  const callIds = new Set<string>();
  const system: Message[] = request.system ? [{ role: 'system', content: request.system }] : [];
  const messages = request.items.flatMap((item, index): Message[] => {
    switch (item.type) {
      case 'user':
        return fromPrompt(item, target);
      case 'notice':
        return fromUser(tagged(item.kind, item.text, { from: item.from }));
      case 'summary':
        return fromUser(`${SUMMARY}\n${tagged('summary', item.text)}`);
      case 'assistant':
        return fromStep(item, resultsAfter(request.items, index), callIds, target);
      // A result goes out with its call, or not at all.
      case 'tool':
      case 'info':
        return [];
    }
  });
  const tools = request.tools
    .filter(({ name }) => !target.workarounds.refusedTools.has(name))
    .map(({ name, description, inputSchema }) => ({
      type: 'function' as const,
      name,
      description,
      inputSchema: inputSchema as JSONSchema7,
    }));
  return {
    ...wellFormed({ prompt: [...system, ...messages], tools }),
    abortSignal: request.signal,
  };
}

function fromUser(text: string, files: LanguageModelV3FilePart[] = []): Message[] {
  return text.trim() ? [{ role: 'user', content: [{ type: 'text', text }, ...files] }] : [];
}

/** Each image follows its label, by which the text refers to it. */
function fromPrompt(item: ItemOf<'user'>, target: PromptTarget): Message[] {
  const shown = imagesOf(item, target);
  const text = item.text + noteOnMissing(item, target);
  if (shown.length === 0) return fromUser(text);
  const pictures = shown.flatMap((image) => {
    const caption = [image.label, image.path && `from ${image.path}`].filter(Boolean).join(' ');
    return [...textParts(caption), filePart(image)];
  });
  return [{ role: 'user', content: [...textParts(text), ...pictures] }];
}

function textParts(text: string): LanguageModelV3TextPart[] {
  return text.trim() ? [{ type: 'text', text }] : [];
}

function filePart({ mediaType, base64 }: Image): LanguageModelV3FilePart {
  return { type: 'file', mediaType, data: base64 };
}

/** Another vendor's agent may have spoken again before its calls ended. */
function resultsAfter(items: readonly Item[], index: number): ItemOf<'tool'>[] {
  const results: ItemOf<'tool'>[] = [];
  const step = items[index];
  const open = new Set(step?.type === 'assistant' ? step.calls.map(({ id }) => id) : []);
  for (let at = index + 1; at < items.length; at++) {
    const item = items[at];
    if (item?.type === 'tool') {
      results.push(item);
      open.delete(item.callId);
    } else if (item?.type === 'assistant' && (open.size === 0 || item.calls.some(({ id }) => open.has(id))))
      break;
  }
  return results;
}

/** The assistant's message, then exactly one result for each of its calls, in their order. */
function fromStep(
  item: ItemOf<'assistant'>,
  results: ItemOf<'tool'>[],
  callIds: Set<string>,
  target: PromptTarget,
): Message[] {
  if (item.text.trim() === '' && item.calls.length === 0) return [];
  const replay = target.workarounds.staleReplays.has(item.id) ? [] : readReplay(item.replay, target.endpoint);
  const calls: LanguageModelV3ToolCallPart[] = [];
  const answers: LanguageModelV3ToolResultPart[] = [];
  const pictures: Message[] = [];

  for (const [index, call] of item.calls.entries()) {
    const named = { toolCallId: claimStableId(call.id, callIds), toolName: validName(call.name) };
    const attached = replay.filter((part) => part.type === 'call' && part.index === index);
    const providerOptions = Object.assign({}, ...attached.map((part) => part.providerOptions));
    calls.push({ type: 'tool-call', ...named, input: call.args, providerOptions });

    const at = results.findIndex((each) => each.callId === call.id);
    const [result] = at < 0 ? [] : results.splice(at, 1);
    answers.push({ type: 'tool-result', ...named, output: outputOf(result, target) });
    const shown = imagesOf(result, target);
    if (shown.length > 0 && target.images === 'after results') {
      pictures.push(...fromUser(`From the result of call ${named.toolCallId}:`, shown.map(filePart)));
    }
  }

  const said: Message = {
    role: 'assistant',
    content: inOrder(item.text, calls, replay),
    providerOptions: replay.find((part) => part.type === 'message')?.providerOptions,
  };
  return calls.length > 0 ? [said, { role: 'tool', content: answers }, ...pictures] : [said];
}

/** A reply's reasoning, text and calls, in the order in which the model wrote them. */
function inOrder(text: string, calls: LanguageModelV3ToolCallPart[], replay: ReplayPart[]): AssistantPart[] {
  const thoughts = replay.filter((part) => part.type === 'reasoning');
  const textPart = (words: string, block?: number): AssistantPart[] => {
    const attached = replay.findLast((part) => part.type === 'text' && part.block === (block ?? part.block));
    return words.trim() ? [{ type: 'text', text: words, providerOptions: attached?.providerOptions }] : [];
  };
  const blocks = replay.find((part) => part.type === 'order')?.blocks;
  if (!blocks) return [...thoughts, ...textPart(text), ...calls];
  return blocks.flatMap((block, at): AssistantPart[] => {
    if (block.type === 'reasoning') return thoughts.filter((thought) => thought.block === at);
    if (block.type === 'call') return calls.slice(block.index, block.index + 1);
    const next = blocks.slice(at + 1).find((later) => later.type === 'text');
    const words = text.slice(block.start, next?.start);
    return textPart(next ? words.replace(/\n\n$/, '') : words, at);
  });
}

function imagesOf(item: ItemOf<'tool' | 'user'> | undefined, { images, workarounds }: PromptTarget): Image[] {
  if (images === 'none') return [];
  return item?.images?.filter(({ base64 }) => !workarounds.refusedImages.has(base64)) ?? [];
}

function noteOnMissing(item: ItemOf<'tool' | 'user'>, target: PromptTarget): string {
  if (imagesOf(item, target).length === (item.images?.length ?? 0)) return '';
  return target.images === 'none' ? NO_IMAGES : REFUSED_IMAGE;
}

function outputOf(
  result: ItemOf<'tool'> | undefined,
  target: PromptTarget,
): LanguageModelV3ToolResultPart['output'] {
  if (!result) return { type: 'error-text', value: NO_RESULT };
  const pictures = imagesOf(result, target);
  const text = result.output + noteOnMissing(result, target) || '(no output)';
  if (pictures.length === 0 || target.images !== 'in results') {
    return { type: result.status === 'ok' ? 'text' : 'error-text', value: text };
  }
  const data = pictures.map(({ mediaType, base64 }) => ({
    type: 'image-data' as const,
    mediaType,
    data: base64,
  }));
  return { type: 'content', value: [{ type: 'text', text }, ...data] };
}

/** One lone surrogate anywhere makes a strict server refuse this request and every later one. */
function wellFormed<Value>(value: Value): Value;
function wellFormed(value: unknown): unknown {
  if (isWellFormed(value)) return value;
  if (typeof value === 'string') return value.toWellFormed();
  if (Array.isArray(value)) return value.map((each) => wellFormed(each));
  return Object.fromEntries(
    Object.entries(value ?? {}).map(([key, each]) => [key.toWellFormed(), wellFormed(each)]),
  );
}

/** Nearly every request is, and looking costs far less than copying. */
function isWellFormed(value: unknown): boolean {
  if (typeof value === 'string') return value.isWellFormed();
  if (typeof value !== 'object' || value === null) return true;
  if (Array.isArray(value)) return value.every(isWellFormed);
  return Object.keys(value).every(isWellFormed) && Object.values(value).every(isWellFormed);
}
