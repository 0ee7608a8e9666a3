/** Scripts that put no spaces between words, or attach particles to them. */
export const UNSPACED = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}ー]/u;

const EACH_UNSPACED = new RegExp(UNSPACED, 'gu');
const BEYOND_LATIN_1 = /[\u0100-\uffff]/;

/**
 * Text as the tokenizer should see it, in the index and in queries alike. Each character of an unspaced script
 * becomes a word, so that any run of them can be found as a phrase.
 */
export function searchable(text: string): string {
  return BEYOND_LATIN_1.test(text) ? text.normalize().replace(EACH_UNSPACED, ' $& ') : text;
}
