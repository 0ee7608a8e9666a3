import type { JSONObject } from '@ai-sdk/provider';
import { z } from 'zod';
import type { Endpoint } from '../protocol/endpoint.ts';
import type { ItemOf } from '../protocol/transcript.ts';

type Replay = ItemOf<'assistant'>['replay'];

const jsonObject: z.ZodType<JSONObject> = z.record(z.string(), z.json().optional());
const providerOptions = z.record(z.string(), jsonObject).optional();

const blockSchema = z.discriminatedUnion('type', [
  z.object({ type: z.literal('reasoning') }),
  /** `start` is a place in the reply's text. */
  z.object({ type: z.literal('text'), start: z.number() }),
  z.object({ type: z.literal('call'), index: z.number() }),
]);
export type ReplayBlock = z.infer<typeof blockSchema>;
/** A place in the reply's `order`. */
const block = z.number().optional();

const replayPartSchema = z.discriminatedUnion('type', [
  z.object({ type: z.literal('reasoning'), text: z.string(), block, providerOptions }),
  /** What the server attached to the reply as a whole, or to its text. */
  z.object({ type: z.enum(['message', 'text']), block, providerOptions }),
  /** What the server attached to the reply's call with this index. */
  z.object({ type: z.literal('call'), index: z.number(), providerOptions }),
  /** Absent when it is the usual one: reasoning, one text, calls. */
  z.object({ type: z.literal('order'), blocks: z.array(blockSchema), providerOptions }),
]);
/** A piece of a reply that means something only to the endpoint that wrote it. */
export type ReplayPart = z.infer<typeof replayPartSchema>;

/** Anthropic refuses reasoning that has been rearranged. */
export function orderOf(blocks: ReplayBlock[]): ReplayPart[] {
  const isUsual = /^(reasoning )*(text )?(call )*$/.test(blocks.map(({ type }) => `${type} `).join(''));
  return isUsual ? [] : [{ type: 'order', blocks }];
}

export function storeReplay(parts: ReplayPart[], endpoint: Endpoint): Replay {
  return parts.length > 0 ? { endpoint: identify(endpoint), parts } : undefined;
}

/** Nothing, unless this very endpoint wrote it. */
export function readReplay(replay: Replay, endpoint: Endpoint): ReplayPart[] {
  if (replay?.endpoint !== identify(endpoint)) return [];
  return replay.parts.flatMap((part) => replayPartSchema.safeParse(part).data ?? []);
}

/** The host alone, since the rest of a URL may hold a password. */
export function identify({ provider, baseUrl, model }: Endpoint): string {
  return `${provider} ${new URL(baseUrl).host} ${model}`;
}
