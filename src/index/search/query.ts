import { UsageError } from '../../protocol/errors.ts';
import { searchable } from '../words.ts';
import { inflections } from './inflections.ts';

const MAX_QUERY_LENGTH = 2000;
/** One letter starts too many words to narrow anything down. */
const MIN_PREFIX_LENGTH = 2;

const PART = /["“”]([^"“”]*)["“”]|[^\s"“”]+/g;
const WORD = /[\p{L}\p{N}][\p{L}\p{N}\p{M}]*/gu;

export interface Phrase {
  words: string[];
  /** The last word may go on. */
  open: boolean;
}

/** One thing that a session must contain, in any of these forms. The first is the one that was typed. */
export type Term = Phrase[];

/** Any text is a query: `src/cart.ts` and `"two words"` are phrases, and no word is an operator. */
export function parseQuery(text: string, asYouType = false): Term[] {
  if (text.length > MAX_QUERY_LENGTH) {
    throw new UsageError(
      `A search can be ${MAX_QUERY_LENGTH} characters long at most. Use a few telling words.`,
    );
  }
  const terms = [...text.matchAll(PART)].flatMap((part): Term[] => {
    const quoted = part[1];
    const words: string[] = searchable(quoted ?? part[0]).match(WORD) ?? [];
    const last = words.at(-1);
    if (last === undefined) return [];
    if (quoted !== undefined) return [[{ words, open: false }]];

    const unfinished = asYouType && part.index + part[0].length === text.length;
    const open = unfinished && (last.length >= MIN_PREFIX_LENGTH || words.length > 1);
    const others = words.length === 1 ? inflections(last.toLowerCase()) : [];
    return [[{ words, open }, ...others.map((form) => ({ words: [form], open: false }))]];
  });
  return [...new Map(terms.map((term) => [toMatch(term).toLowerCase(), term])).values()];
}

/** The term in FTS5's syntax. Words hold only letters and digits, so nothing can end the quotes. */
export function toMatch(term: Term): string {
  return term.map(({ words, open }) => `"${words.join(' ')}"${open ? '*' : ''}`).join(' OR ');
}
