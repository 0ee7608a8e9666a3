/** Scripts that put no spaces between words, or attach particles to them. */
export const UNSPACED = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}ー]/u;

/** The tokenizer takes private-use characters for letters. This one keeps a phrase within one message. */
export const MESSAGE_BREAK = ' \ue000 ';
/** Stand-ins for the signs that tell `C++` and `C#` from `C`. */
export const SIGNS: Record<string, string> = { '++': '\ue001', '#': '\ue002' };

/** The `starts` table keeps each word's first two letters, and its first three. */
export const START_LENGTH = 3;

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

/** The first letters of the words in a searchable text, each once. A loop makes no string for a repeat. */
export function wordStarts(text: string): string {
  const seen = new Set<number | string>();
  const starts: string[] = [];
  let length = 0;
  /** Seven bits for each ASCII letter so far, or -1 after any other. */
  let packed = 0;
  for (let at = 0; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (!isLetter(code)) length = packed = 0;
    else if (++length <= START_LENGTH) {
      packed = code > 127 || packed < 0 ? -1 : (packed << 7) | code;
      const key = packed < 0 ? text.slice(at + 1 - length, at + 1) : packed;
      if (length === 1 || seen.has(key)) continue;
      seen.add(key);
      starts.push(text.slice(at + 1 - length, at + 1));
    }
  }
  return starts.join(' ');
}

export function isLetter(code: number): boolean {
  if (code > 127) return LETTER.test(String.fromCharCode(code));
  return (code >= 97 && code <= 122) || (code >= 65 && code <= 90) || (code >= 48 && code <= 57);
}
