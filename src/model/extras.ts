import type { Item } from '../protocol/transcript.ts';

/** A part of a request that it can do without. */
export type Extra = 'images' | 'replay' | 'summaries' | 'repeated roles';

const COMPLAINTS: [Extra, RegExp][] = [
  ['repeated roles', /roles must alternate|role 'user' after role 'tool'/i],
  ['summaries', /reasoning[. ]summar/i],
  ['replay', /signature|thinking`? blocks?|encrypted[_ ]content|reasoning_(content|details)/i],
  ['images', /image|vision|multi-?modal/i],
];

const REASONS: Record<Extra, string> = {
  images: 'the model takes no images',
  replay: 'earlier reasoning was refused',
  summaries: 'the model gives no reasoning summaries',
  'repeated roles': 'the model wants strict turns',
};

/** The extra that a server's error complains of. */
export function blamedExtra(error: string): Extra | undefined {
  return COMPLAINTS.find(([, wording]) => wording.test(error))?.[0];
}

/** What one server has refused. Otherwise one picture or signature in the history would fail every later request. */
export class Refusals {
  readonly extras = new Set<Extra>();
  /** A signature lapses when the key or anything before it changes, but those made afterwards are good. */
  readonly staleReplays = new Set<string>();

  /** Leaves the extra out from now on. Returns the reason to try again, unless that would change nothing. */
  giveUp(extra: Extra, items: readonly Item[]): string | undefined {
    if (extra === 'replay') {
      const sent = items.filter(
        (item) => item.type === 'assistant' && item.replay && !this.staleReplays.has(item.id),
      );
      for (const { id } of sent) this.staleReplays.add(id);
      return sent.length > 0 ? REASONS.replay : undefined;
    }
    if (this.extras.has(extra)) return undefined;
    if (extra === 'images' && !items.some((item) => item.type === 'tool' && item.images?.length))
      return undefined;
    this.extras.add(extra);
    return REASONS[extra];
  }
}
