import type { ModelRequest } from '../protocol/model.ts';
import { imagesIn, type Item } from '../protocol/transcript.ts';
import { clipMiddle } from '../system/text.ts';

/** The role and delimiters around each message or call. */
const FRAMING = 4;
/** Servers scale a picture down to about this cost, whatever its size in bytes. */
const IMAGE = 1500;

/** Counts bytes, not characters, because text outside ASCII takes more tokens. */
export function estimateTokens(text: string): number {
  return Math.ceil(Buffer.byteLength(text) / 4);
}

/** An item never changes, and each step weighs them all several times. */
const weighed = new WeakMap<Item, number>();

/** What the item adds to a request. */
export function estimateItemTokens(item: Item): number {
  const tokens = weighed.get(item) ?? weigh(item);
  weighed.set(item, tokens);
  return tokens;
}

export function imageTokens(item: Item): number {
  return imagesIn(item).length * IMAGE;
}

function weigh(item: Item): number {
  switch (item.type) {
    case 'info':
      return 0;
    case 'tool':
      return FRAMING + estimateTokens(item.output) + imageTokens(item);
    case 'assistant':
      return item.calls.reduce(
        (sum, call) => sum + FRAMING + estimateTokens(call.name + JSON.stringify(call.args)),
        FRAMING + estimateTokens(item.text) + estimateTokens(item.replay ? (item.reasoning ?? '') : ''),
      );
    default:
      return FRAMING + estimateTokens(item.text) + imageTokens(item);
  }
}

export function estimateRequestTokens({
  system,
  tools,
  items,
}: Pick<ModelRequest, 'system' | 'tools' | 'items'>): number {
  const definitions = tools.map((tool) => tool.name + tool.description + JSON.stringify(tool.inputSchema));
  return estimateTokens(system + definitions.join('')) + tokensOf(items);
}

/** How full the window may get before it is compacted. The rest is for the reply. */
export const COMPACT_AT = 0.8;

/** The start and the end of a text, in about that many tokens. */
export function clipToTokens(text: string, tokens: number): string {
  let clipped = text;
  // More than one round only where the ends are denser than the middle.
  for (let limit = text.length, size = estimateTokens(text); size > tokens && limit > 0;) {
    limit = Math.floor((limit * tokens) / size);
    clipped = clipMiddle(text, limit);
    size = estimateTokens(clipped);
  }
  return clipped;
}

export function tokensOf(items: readonly Item[]): number {
  return items.reduce((sum, item) => sum + estimateItemTokens(item), 0);
}
