import { z } from 'zod';

const stamped = {
  id: z.string(),
  at: z.number(),
  /** Copied from another session by a hand-off. Search finds it there, not here. */
  imported: z.boolean().optional(),
};

export const toolCallSchema = z.object({
  id: z.string(),
  name: z.string(),
  args: z.record(z.string(), z.unknown()),
  title: z.string(),
});
export type ToolCall = z.infer<typeof toolCallSchema>;

export const imageSchema = z.object({
  mediaType: z.string(),
  base64: z.string(),
  /** What stands for a user's image in their text, such as `[Image: shot.png #3fa2]`. */
  label: z.string().optional(),
  /** The file that it was read from. */
  path: z.string().optional(),
});
export type Image = z.infer<typeof imageSchema>;

const userItemSchema = z.object({
  type: z.literal('user'),
  ...stamped,
  text: z.string(),
  images: z.array(imageSchema).optional(),
});

/** Something that reached the model without the user typing it. Screens show only the title. */
const noticeItemSchema = z.object({
  type: z.literal('notice'),
  ...stamped,
  kind: z.enum(['notice', 'mail', 'wakeup']),
  title: z.string(),
  text: z.string(),
  from: z.string().optional(),
});

const assistantItemSchema = z.object({
  type: z.literal('assistant'),
  ...stamped,
  text: z.string(),
  calls: z.array(toolCallSchema),
  reasoning: z.string().optional(),
  /** Signed or encrypted reasoning, sent back only to the endpoint that produced it. */
  replay: z.object({ endpoint: z.string(), parts: z.array(z.unknown()) }).optional(),
  /** Repeats the reply at which the run parked, so it is kept for the model but not shown again. */
  repeat: z.boolean().optional(),
});

const toolItemSchema = z.object({
  type: z.literal('tool'),
  ...stamped,
  callId: z.string(),
  name: z.string(),
  /** The screen shows `name title`, so the title leaves the name out: `src/cart.ts · +2 −1`. */
  title: z.string(),
  status: z.enum(['ok', 'error', 'denied', 'interrupted']),
  output: z.string(),
  images: z.array(imageSchema).optional(),
  /** Unified diff hunks, for the screen only. */
  diff: z.string().optional(),
  metadata: z.record(z.string(), z.unknown()).optional(),
});

/** For the user only: the model never sees it. */
const infoItemSchema = z.object({
  type: z.literal('info'),
  ...stamped,
  level: z.enum(['info', 'warning', 'error']),
  text: z.string(),
  format: z.enum(['markdown', 'diff']).optional(),
  /** What a warning is about, where a parent must pass it on to its own user. */
  about: z.literal('hook').optional(),
});

/** Stands in, in requests, for every item before `keptFrom` (or before itself, without one). */
const summaryItemSchema = z.object({
  type: z.literal('summary'),
  ...stamped,
  text: z.string(),
  keptFrom: z.string().optional(),
});

/** One entry of a conversation, whichever agent had it. Times are epoch milliseconds. */
export const itemSchema = z.discriminatedUnion('type', [
  userItemSchema,
  noticeItemSchema,
  assistantItemSchema,
  toolItemSchema,
  infoItemSchema,
  summaryItemSchema,
]);
export type Item = z.infer<typeof itemSchema>;
export type ItemOf<Type extends Item['type']> = Extract<Item, { type: Type }>;

export function imagesIn(item: Item): Image[] {
  return ((item.type === 'user' || item.type === 'tool') && item.images) || [];
}

type Unstamped<Each> = Each extends Item ? Omit<Each, 'id' | 'at'> : never;
/** An item that has yet to be given its id and time. */
export type NewItem = Unstamped<Item>;
