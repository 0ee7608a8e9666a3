/** Scripts that put no spaces between words, or attach particles to them. */
export const UNSPACED = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}ー]/u;

/** The tokenizer takes private-use characters for letters. This one keeps a phrase within one message. */
export const MESSAGE_BREAK = ' \ue000 ';
/** Stand-ins for the signs that tell `C++` and `C#` from `C`. */
export const SIGNS: Record<string, string> = { '++': '\ue001', '#': '\ue002' };

const EACH_UNSPACED = new RegExp(UNSPACED, 'gu');
const BEYOND_LATIN_1 = /[\u0100-\uffff]/;
const PRIVATE_USE = /[\ue000-\uf8ff]/g;
const SIGN = /\+\+(?<=[a-z]\+\+)|#(?<=\b[a-z]#)(?!\w)/gi;
const LETTER = /[\p{L}\p{N}]/u;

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

export function isLetter(code: number): boolean {
  if (code > 127) return LETTER.test(String.fromCharCode(code));
  return (code >= 97 && code <= 122) || (code >= 65 && code <= 90) || (code >= 48 && code <= 57);
}
