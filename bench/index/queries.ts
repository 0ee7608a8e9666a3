import { COMMON_WORDS, type Prose, SYLLABLES } from './history.ts';

const EACH = 24;

/** What someone might have typed into the finder so far, by kind. */
export function finderQueries(prose: Prose): Record<string, string[]> {
  const some = (make: (n: number) => string): string[] => Array.from({ length: EACH }, (_, n) => make(n));
  return {
    'rare word': some((n) => `needle${n}x`),
    'common word': COMMON_WORDS,
    'two letters': SYLLABLES.map((syllable) => syllable.slice(0, 2)),
    'three to five letters': some((n) => prose.anyWord().slice(0, 3 + (n % 3))),
    'three words': some(() => prose.text(3)),
    'quoted pair': some(() => `"${prose.text(2)}"`),
    'half-typed path': some((n) => `src/${prose.anyWord().slice(0, 1 + (n % 6))}`),
    question: some(() => `how did we ${prose.text(7)}?`),
  };
}
