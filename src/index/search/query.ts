import { UsageError } from '../../system/errors.ts';
import { searchable, UNSPACED } from '../words.ts';
import { findDate, type Period } from './dates.ts';
import { inflections } from './inflections.ts';
import { isQuestion, isStopWord } from './stop-words.ts';

const MAX_QUERY_LENGTH = 2000;
const MAX_QUOTED_WORDS = 100;
/** Outside quotes, only this many terms are searched for, and this many words of a path or other run. */
const MAX_TERMS = 24;
/** One letter starts too many words to narrow anything down. */
const MIN_PREFIX_LENGTH = 2;
/** A longer run of an unspaced script is more likely a sentence than a word. */
const MAX_UNSPACED_WORD = 4;

const PART = /["“”]([^"“”]*)["“”]|[^\s"“”]+/g;
const WORD = /[\p{L}\p{N}\p{Co}][\p{L}\p{N}\p{M}]*/gu;
const ASCII_WORD = /[a-z\d\ue000-\uf8ff]+/g;
const CONTRACTION = /(?<=[a-z])['’](?:s|d|m|ll|re|ve)\b/;

export interface Term {
  /** In lower case. Several make a phrase. */
  words: string[];
  /** The last word may go on. */
  open: boolean;
  /** Other forms of a single word. */
  forms: string[];
  /** A partial match may lack a `wanted` term. A `hint` only adds to the score. */
  need: 'required' | 'wanted' | 'hint';
}

export interface Query {
  terms: Term[];
  /** All of it in lower case, to favour a message that has it letter for letter. */
  literal: string;
  period: Period | undefined;
  /** The answer to a question seldom repeats all of its words. */
  question: boolean;
}

/** Any text is a query: `src/cart.ts` and `"two words"` are phrases, and no word is an operator. */
export function parseQuery(typed: string, asYouType = false, now = Date.now()): Query {
  if (typed.length > MAX_QUERY_LENGTH) {
    throw new UsageError(
      `A search can be ${MAX_QUERY_LENGTH} characters long at most. Use a few telling words.`,
    );
  }
  const text = typed.toLowerCase();
  const date = findDate(
    text.replace(PART, (part, quoted) => (quoted === undefined ? part : ' '.repeat(part.length))),
    now,
  );
  const quotes: Term[] = [];
  const subject: Term[] = [];
  const dated: Term[] = [];
  const filler: Term[] = [];
  for (const { 0: part, 1: quoted, index } of text.matchAll(PART)) {
    const words = wordsOf(quoted ?? part.replace(CONTRACTION, ''));
    if (words.length === 0) continue;
    const term = looseTerm(words, asYouType && index + part.length === text.length && !/[?!,]$/.test(part));
    if (quoted !== undefined) quotes.push({ words, open: false, forms: [], need: 'required' });
    else if (words.length === 1 && !term.open && isStopWord(words.join('')))
      filler.push({ ...term, forms: [] });
    else if (date && index >= date.start && index < date.end) dated.push(term);
    else subject.push(term, ...piecesOf(words));
  }
  if (quotes.flatMap((term) => term.words).length > MAX_QUOTED_WORDS) {
    throw new UsageError(`A search can quote ${MAX_QUOTED_WORDS} words at most. Quote a shorter part.`);
  }

  const unquoted = text.replace(PART, (part, quoted) => (quoted === undefined ? part : '"'));
  const loose =
    quotes.length + subject.length > 0
      ? [...subject, ...dated.map((term): Term => ({ ...term, need: 'hint' }))]
      : [...dated, ...filler];
  return {
    terms: [...distinct(quotes), ...longest(distinct(loose))],
    literal: text.trim(),
    period: date,
    question: isQuestion(unquoted),
  };
}

/** Compiling a pattern with Unicode classes takes longer than most searches do. */
function wordsOf(text: string): string[] {
  return searchable(text).match(/^[ -~]*$/.test(text) ? ASCII_WORD : WORD) ?? [];
}

function looseTerm(words: string[], unfinished: boolean): Term {
  const last = words.at(-1) ?? '';
  const open = unfinished && (last.length >= MIN_PREFIX_LENGTH || (words.length > 1 && /\w/.test(last)));
  const forms = words.length === 1 ? inflections(last) : [];
  return { words: words.slice(0, MAX_TERMS), open, forms, need: 'wanted' };
}

/** With no spaces to go by, each pair of characters stands for a word of the sentence. */
function piecesOf(words: string[]): Term[] {
  if (words.length <= MAX_UNSPACED_WORD || !UNSPACED.test(words.join(''))) return [];
  return words.flatMap((word, index): Term[] => {
    const pair = words.slice(index, index + 2);
    if (!UNSPACED.test(word)) return [{ words: [word], open: false, forms: [], need: 'hint' }];
    return UNSPACED.test(pair[1] ?? '') ? [{ words: pair, open: false, forms: [], need: 'hint' }] : [];
  });
}

function distinct(terms: Term[]): Term[] {
  const keys = terms.map(({ words, open }) => `${words.join(' ')}${open ? '*' : ''}`);
  return terms.filter((_, index) => keys.indexOf(keys[index] ?? '') === index);
}

/** Long words tend to be the rare ones. They keep their order, which proximity goes by. */
function longest(terms: Term[]): Term[] {
  const byLength = terms.toSorted((a, b) => b.words.join('').length - a.words.join('').length);
  const kept = new Set(byLength.slice(0, MAX_TERMS));
  return terms.filter((term) => kept.has(term));
}
