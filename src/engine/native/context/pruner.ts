import { resolve } from 'node:path';
import { z } from 'zod';
import { estimateItemTokens, clipToTokens, imageTokens, tokensOf } from '../../../model/tokens.ts';
import type { SessionHost, Slot } from '../../../protocol/feature.ts';
import type { Tool } from '../../../protocol/tool.ts';
import { imagesIn, type Item, type ItemOf } from '../../../protocol/transcript.ts';
import { type ContextBudget } from './budget.ts';
import { fairShare } from '../../../session/fair-share.ts';

/** A stub for less would save too little to be worth a cache miss. */
const SMALL_RESULT = 200;
/** Services limit a request's images and bytes whatever the window: Anthropic to 100 images, Gemini to 20 MB. */
const MAX_IMAGES = 60;
const MAX_IMAGE_CHARACTERS = 14_000_000;
const CLIPPED = '\n[Shortened to fit the context window. Ask for a smaller part to see the rest.]';

/** What is sent in place of a result. A clipped one may later become a stub; a stub is final. */
const standInSchema = z.object({ kind: z.enum(['clipped', 'stub']), output: z.string() });
type StandIns = Record<string, z.infer<typeof standInSchema>>;
type ToolItem = ItemOf<'tool'>;

const isResult = (item: Item): item is ToolItem => item.type === 'tool';
const isLarge = (result: ToolItem): boolean => estimateItemTokens(result) >= SMALL_RESULT;

/** Takes stale tool output and images out of requests. Its choices are stored, so a restart sends the same bytes. */
export class Pruner {
  readonly #host: SessionHost;
  readonly #stored: Slot<StandIns>;

  constructor(host: SessionHost) {
    this.#host = host;
    this.#stored = host.slot('pruned', z.record(z.string(), standInSchema));
  }

  /** The items as the model is to see them. */
  apply(items: readonly Item[]): Item[] {
    const standIns = this.#stored.get() ?? {};
    return items.map((item) => itemAsSent(item, standIns));
  }

  /** Says whether it found anything more to leave out. */
  prune(items: readonly Item[], tools: readonly Tool[], budget: ContextBudget): boolean {
    const before = this.#stored.get() ?? {};
    const added: StandIns = {};
    const newestFrom = items.findLastIndex((item) => item.type === 'assistant');
    const sent = (part: readonly Item[]): ToolItem[] =>
      part.filter(isResult).map((result) => asSent(asSent(result, before), added));
    const prunable = (): ToolItem[] =>
      sent(items.slice(0, Math.max(newestFrom, 0))).filter(
        (result) => isLarge(result) && (added[result.id] ?? before[result.id])?.kind !== 'stub',
      );

    const newest = items.slice(newestFrom + 1).filter(isResult);
    const each = Math.max(
      fairShare(sent(newest).map(estimateItemTokens), budget.newestResults),
      SMALL_RESULT,
    );
    for (const result of newest) {
      if (estimateItemTokens({ ...asSent(result, before), images: undefined }) <= each) continue;
      const output = clipToTokens(result.output, each - SMALL_RESULT / 4) + CLIPPED;
      added[result.id] = { kind: 'clipped', output };
    }

    const latestPrompt = items.findLast(({ type }) => type === 'user');
    const earlierPrompts = items
      .slice(0, Math.max(newestFrom, 0))
      .filter((item) => item.type === 'user' && item.images?.length && !before[item.id]);

    // Only what could go is counted, or a pile of small results would have every step prune.
    let total = tokensOf([...prunable(), ...sent(newest)]);
    for (const prompt of earlierPrompts) if (prompt !== latestPrompt) total += imageTokens(prompt);
    const sweeping = total >= budget.pruneAt;

    // A stub costs a cache miss, so outdated reads go only when there are many, or with other output.
    const outdatedIds = outdatedReads(items, tools, this.#host.info.workspace);
    const outdated = prunable().filter(({ id }) => outdatedIds.has(id));
    if (sweeping || tokensOf(outdated) >= budget.outdatedReads) {
      for (const result of outdated) added[result.id] = stub(result, 'the file was changed afterwards');
      total -= tokensOf(outdated);
    }

    for (const result of sweeping ? prunable() : []) {
      if (total < budget.pruneTo) break;
      added[result.id] = stub(result, 'it is old, and the room was needed');
      total -= estimateItemTokens(result);
    }

    // The user's images go after the tools', which the model can fetch again.
    for (const prompt of sweeping ? earlierPrompts : []) {
      if (total < budget.pruneTo || prompt === latestPrompt) break;
      added[prompt.id] = imageStub('they are old, and the room was needed');
      total -= imageTokens(prompt);
    }

    const load = (): number => imageLoad(items.map((item) => itemAsSent(itemAsSent(item, before), added)));
    const pictured =
      load() > 1 ? [...prunable().filter(({ images }) => images?.length), ...earlierPrompts] : [];
    for (const item of pictured) {
      if (load() <= (item === latestPrompt ? 1 : 1 / 3)) break;
      const cause = 'a request holds only so many images';
      added[item.id] = isResult(item) ? stub(item, cause) : imageStub(cause);
    }

    if (Object.keys(added).length === 0) return false;
    const live = new Set(items.map(({ id }) => id));
    const kept = Object.entries(before).filter(([id]) => live.has(id));
    this.#stored.set({ ...Object.fromEntries(kept), ...added });
    return true;
  }
}

function itemAsSent(item: Item, standIns: StandIns): Item {
  if (isResult(item)) return asSent(item, standIns);
  const note = standIns[item.id]?.output;
  return item.type === 'user' && note ? { ...item, text: `${item.text}\n${note}`, images: undefined } : item;
}

function asSent(result: ToolItem, standIns: StandIns): ToolItem {
  const standIn = standIns[result.id];
  if (!standIn) return result;
  return { ...result, output: standIn.output, images: standIn.kind === 'stub' ? undefined : result.images };
}

function stub({ name, title }: ToolItem, cause: string): StandIns[string] {
  return { kind: 'stub', output: `[The output of ${name} ${title} was removed: ${cause}.]` };
}

/** A user's words always stay, so this follows them. */
function imageStub(cause: string): StandIns[string] {
  return { kind: 'stub', output: `[The images of this message were removed: ${cause}.]` };
}

/** The share that these items take of what a request may hold in images. */
function imageLoad(items: readonly Item[]): number {
  const images = items.flatMap(imagesIn);
  const characters = images.reduce((sum, { base64 }) => sum + base64.length, 0);
  return Math.max(images.length / MAX_IMAGES, characters / MAX_IMAGE_CHARACTERS);
}

/** The ids of the results that read a path which a later call wrote. */
function outdatedReads(items: readonly Item[], tools: readonly Tool[], workspace: string): Set<string> {
  const paths = new Map<string, unknown>();
  const reads = new Map<string, string[]>();
  const outdated = new Set<string>();
  for (const item of items) {
    if (item.type === 'assistant') for (const { id, args } of item.calls) paths.set(id, args.path);
    if (!isResult(item) || item.status !== 'ok') continue;
    const path = paths.get(item.callId);
    if (typeof path !== 'string') continue;
    const file = resolve(workspace, path);
    const effect = tools.find(({ name }) => name === item.name)?.effect;
    if (effect === 'read') reads.set(file, [...(reads.get(file) ?? []), item.id]);
    if (effect === 'write') for (const id of reads.get(file) ?? []) outdated.add(id);
  }
  return outdated;
}
