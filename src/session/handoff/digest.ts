import { setImmediate } from 'node:timers/promises';
import { callSubjects } from '../../index/call-subjects.ts';
import { safeItem, safeText } from '../../index/item-text.ts';
import { isFromUser } from '../../index/user-words.ts';
import { estimateTokens, clipToTokens, tokensOf } from '../../model/tokens.ts';
import { plural, tagged } from '../../system/text.ts';
import { imagesIn, type Item, type ToolCall } from '../../protocol/transcript.ts';
import { Conversation, type Exchange } from './conversation.ts';
import type { Items } from './items.ts';
import { fairShare } from '../fair-share.ts';

/** For a reader whose window is unknown: a size that nearly any model will take. */
export const ASSUMED_WINDOW = 32_000;
/** The most that the user's words may take. The rest says where the work stands. */
const USER_SHARE = 0.8;
/** A message is left out rather than cut shorter than this. */
const SHORTEST_TOKENS = 40;
/** Enough of an earlier reply to make sense of the user's answer to it. */
const EARLIER_REPLY_TOKENS = 150;
const MAX_CALL_TOKENS = 2000;
const BUSY_MS = 8;

/** What a successor needs of a conversation, with secrets masked. */
export interface Digest {
  /** Tagged sections: the latest summary and the files. */
  background: string[];
  /** In order: all that the user said, the replies that they answered, and the latest steps. */
  steps: Exchange[];
  /** A sentence or two on what is missing, if anything is. */
  omissions?: string;
}

/** Fits a conversation into about that many tokens. Any message may be a correction, so the user's come first. */
export async function digest(items: Items, tokens: number): Promise<Digest> {
  const pause = pauses();
  const conversation = new Conversation();
  for await (const item of items) {
    conversation.add(item);
    await pause();
  }
  const { steps, summary, files, lastGap } = conversation;
  const kept = new KeptSteps(steps, tokens, pause);

  const spoken = [...steps.keys()].filter((at) => steps[at]?.some(isFromUser));
  const sizes = spoken.map((at) => tokensOf(withoutImages(steps[at] ?? [])));
  const longest = Math.max(fairShare(sizes, tokens * USER_SHARE), SHORTEST_TOKENS);
  // The first says what the work is for, and a later word overrules an earlier one.
  for (const at of [...spoken.slice(-1), ...spoken.slice(0, 1), ...spoken.slice(1, -1).toReversed()])
    if (!(await kept.take(at, longest, tokens * (1 - USER_SHARE) * 0.5))) break;
  const unheard = spoken.filter((at) => !kept.has(at)).length;

  const background = [
    ...section('earlier-summary', summary && clipToTokens(safeText(summary), kept.room * 0.2)),
    ...section('files', safeText(files.list(Math.min(kept.room * 0.15, 1000)))),
  ];
  kept.room -= estimateTokens(background.join(''));

  const forLatest = kept.room * 0.8;
  const isReply = (at: number): boolean => steps[at]?.length === 1 && steps[at][0].type === 'assistant';
  for (const at of spoken.toReversed())
    if (isReply(at - 1) && !(await kept.take(at - 1, EARLIER_REPLY_TOKENS, forLatest))) break;

  const callTokens = Math.min(Math.max(kept.room / 20, SHORTEST_TOKENS), MAX_CALL_TOKENS);
  const messageTokens = kept.room * 0.3;
  for (let at = steps.length - 1; at >= lastGap; at--) {
    const step = steps[at] ?? [];
    if (step.some(isFromUser)) continue;
    if (!(await kept.take(at, step.length === 1 ? messageTokens : callTokens))) break;
  }
  return { background, steps: kept.inOrder(), omissions: describeOmissions(conversation, kept, unheard) };
}

/** The steps chosen so far, and the room that they leave. */
class KeptSteps {
  room: number;
  readonly #steps: Exchange[];
  readonly #pause: () => unknown;
  readonly #kept = new Map<number, { step: Exchange; isShortened: boolean }>();

  constructor(steps: Exchange[], room: number, pause: () => unknown) {
    this.#steps = steps;
    this.room = room;
    this.#pause = pause;
  }

  get isShortened(): boolean {
    return [...this.#kept.values()].some(({ isShortened }) => isShortened);
  }

  has(at: number): boolean {
    return this.#kept.has(at);
  }

  /** Keeps a step with each of its texts cut to `tokens`. False if that would leave less room than `reserve`. */
  async take(at: number, tokens: number, reserve = 0): Promise<boolean> {
    await this.#pause();
    const original = this.#steps[at] ?? [];
    const whole = original.map((item) => safeItem(item, Infinity));
    const step = whole.map((item) => shorten(item, tokens)) as Exchange;
    const cost = tokensOf(step) - tokensOf(this.#kept.get(at)?.step ?? []);
    if (cost > 0 && this.room - cost < reserve) return false;
    this.room -= cost;
    const hadImages = original.some((item) => imagesIn(item).length > 0);
    this.#kept.set(at, { step, isShortened: hadImages || tokensOf(step) < tokensOf(whole) });
    return true;
  }

  inOrder(): Exchange[] {
    return [...this.#kept].toSorted(([a], [b]) => a - b).map(([, { step }]) => step);
  }
}

function withoutImages(items: Item[]): Item[] {
  return items.map((item) => ('images' in item ? { ...item, images: undefined } : item));
}

function shorten(item: Item, tokens: number): Item {
  if (item.type === 'tool') return { ...item, output: clipToTokens(item.output, tokens) };
  const text = clipToTokens(item.text, tokens);
  if (item.type === 'user') return { ...item, text, images: undefined };
  if (item.type !== 'assistant') return { ...item, text };
  const calls = item.calls.map((call) => ({ ...call, args: shortenArguments(call.args, tokens) }));
  return { ...item, text, calls };
}

function shortenArguments(args: ToolCall['args'], tokens: number): ToolCall['args'] {
  if (estimateTokens(JSON.stringify(args)) <= tokens) return args;
  const hasRoomForAll = Object.keys(args).length * SHORTEST_TOKENS <= tokens;
  const fields = Object.entries(hasRoomForAll ? args : callSubjects(args)).map(([name, value]) => ({
    name,
    value,
    text: typeof value === 'string' ? value : (JSON.stringify(value) ?? ''),
  }));
  const each = fairShare(
    fields.map(({ text }) => estimateTokens(text)),
    tokens,
  );
  return Object.fromEntries(
    fields.map(({ name, value, text }) => [
      name,
      estimateTokens(text) > each ? clipToTokens(text, each) : value,
    ]),
  );
}

/** Awaited between pieces of work, it lets keys be read. */
function pauses(): () => Promise<void> {
  let since = performance.now();
  return async () => {
    if (performance.now() - since < BUSY_MS) return;
    await setImmediate();
    since = performance.now();
  };
}

function section(tag: string, text: string | undefined): string[] {
  return text ? [tagged(tag, text)] : [];
}

function describeOmissions(
  { steps, unread }: Conversation,
  kept: KeptSteps,
  unheard: number,
): string | undefined {
  const count = steps.reduce((sum, step, at) => sum + (kept.has(at) ? 0 : step.length), unread);
  const users = unheard > 0 ? `, ${unheard} of them the user's` : '';
  const sentences = [
    count > 0 && `About ${plural(count, 'earlier message was', 'earlier messages were')} left out${users}.`,
    kept.isShortened && 'Long texts and tool output were shortened.',
  ];
  return sentences.filter(Boolean).join(' ') || undefined;
}
