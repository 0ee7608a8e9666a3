/* oxlint-disable no-control-regex */
import { StringDecoder } from 'node:string_decoder';
import type { Key } from './keys.ts';
import { ALT, keyOfCodePoint, keyOfSequence } from './sequences.ts';

const PASTE_START = '\x1b[200~';
const PASTE_END = '\x1b[201~';
const PASTED_BREAK = /\r\n?|\x1b\[(?:13(?:;1)?u|10(?:;1)?u|106;5u|27;5;106~|27;1;13~)/g;

const TEXT = /^[^\x00-\x1f\x7f-\x9f]+/;
// Some terminals report Alt with an arrow as an extra Esc in front.
const SEQUENCE = /^(\x1b(?=\x1b[[O][A-D]))?\x1b(?:\[([ -?]*)|O(\d*))([@-~])/;
const STRING_REPLY = /^\x1b(?:\]\d|P[>!\d]|_G)[^\x07\x1b]*(?:\x07|\x1b\\)/;
const UNFINISHED = /^\x1b(?:\x1b?(?:\[[ -?]*|O\d*)?|[\]P_]|(?:\]\d|P[>!\d]|_G)[^\x07\x1b]*\x1b?)$/;

const ESCAPE_WAIT_MS = 25;
const SEQUENCE_WAIT_MS = 500;
const PASTE_WAIT_MS = 3000;

/** Turns a terminal's bytes into keys, wherever the reads happen to be split. */
export class KeyDecoder {
  readonly #utf8 = new StringDecoder('utf8');
  #unread = '';
  #paste: string | undefined;

  /** How long to wait for the rest of something begun before calling `flush`. */
  get waitMs(): number | undefined {
    if (this.#paste !== undefined) return PASTE_WAIT_MS;
    if (this.#unread === '') return undefined;
    return this.#unread.endsWith('\x1b') && this.#unread.length <= 2 ? ESCAPE_WAIT_MS : SEQUENCE_WAIT_MS;
  }

  push(chunk: Buffer | string): Key[] {
    this.#unread += typeof chunk === 'string' ? chunk : this.#utf8.write(chunk);
    const keys: Key[] = [];
    while (this.#unread !== '') {
      if (this.#paste !== undefined) {
        if (!this.#readPaste()) break;
        keys.push(this.#endPaste());
      } else {
        if (UNFINISHED.test(this.#unread)) break;
        const key = this.#readKey();
        if (key) keys.push(key);
      }
    }
    return keys;
  }

  /** Nothing more came: a lone Esc was the key itself, and a paste with no end is taken as it is. */
  flush(): Key[] {
    const rest = this.#unread;
    this.#unread = '';
    if (this.#paste !== undefined) {
      this.#paste += rest;
      return [this.#endPaste()];
    }
    return /^\x1b+$/.test(rest) ? [...rest].flatMap(() => keyOfCodePoint(0x1b) ?? []) : [];
  }

  #readKey(): Key | undefined {
    const text = this.#match(TEXT);
    if (text) return { type: 'text', text: text[0] };
    if (this.#match(STRING_REPLY)) return undefined;

    const sequence = this.#match(SEQUENCE);
    if (sequence) {
      const [whole, alt, csi, ss3, final = ''] = sequence;
      if (whole === PASTE_START) this.#paste = '';
      return keyOfSequence(csi ?? `1;${ss3}`, final, alt ? ALT : 0);
    }
    const [, alt, character = ''] = this.#match(/^(\x1b(?=[^\x1b]))?(.)/su) ?? [];
    return keyOfCodePoint(character.codePointAt(0) ?? 0, alt ? ALT : 0);
  }

  #match(pattern: RegExp): RegExpExecArray | null {
    const match = pattern.exec(this.#unread);
    if (match) this.#unread = this.#unread.slice(match[0].length);
    return match;
  }

  /** Says whether the paste ended. Until then it holds back what could be the start of the end mark. */
  #readPaste(): boolean {
    const end = this.#unread.indexOf(PASTE_END);
    const taken = end >= 0 ? end : Math.max(0, this.#unread.length - PASTE_END.length);
    this.#paste += this.#unread.slice(0, taken);
    this.#unread = this.#unread.slice(end >= 0 ? end + PASTE_END.length : taken);
    return end >= 0;
  }

  #endPaste(): Key {
    const text = (this.#paste ?? '').replace(PASTED_BREAK, '\n');
    this.#paste = undefined;
    return { type: 'paste', text };
  }
}
