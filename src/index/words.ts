/** Scripts that put no spaces between words, or attach particles to them. */
export const UNSPACED = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}ー]/u;

/** The tokenizer takes private-use characters for letters. This one keeps a phrase within one message. */
export const MESSAGE_BREAK = ' \ue000 ';
/** Stand-ins for the signs that tell `C++` and `C#` from `C`. */
export const SIGNS: Record<string, string> = { '++': '\ue001', '#': '\ue002' };

/** How many letters of each word the `starts` table keeps. */
export const START_LENGTH = 3;

const EACH_UNSPACED = new RegExp(UNSPACED, 'gu');
const BEYOND_LATIN_1 = /[\u0100-\uffff]/;
const PRIVATE_USE = /[\ue000-\uf8ff]/g;
const SIGN = /\+\+(?<=[a-z]\+\+)|#(?<=\b[a-z]#)(?!\w)/gi;
const START = new RegExp(`(?<![\\p{L}\\p{N}])[\\p{L}\\p{N}]{2,${START_LENGTH}}`, 'gu');

/**
 * Text as the tokenizer should see it, in the index and in queries alike. Each character of an unspaced script
 * becomes a word, so that any run of them can be found as a phrase.
 */
export function searchable(text: string): string {
  const spaced = BEYOND_LATIN_1.test(text)
    ? text.normalize().replace(PRIVATE_USE, ' ').replace(EACH_UNSPACED, ' $& ')
    : text;
  return spaced.replace(SIGN, (sign) => ` ${SIGNS[sign]} `);
}

/** The first letters of the words in a searchable text, each once. */
export function wordStarts(text: string): string {
  return [...new Set(text.match(START))].join(' ');
}
