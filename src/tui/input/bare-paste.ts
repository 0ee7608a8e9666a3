import { chordOf, type Key } from './keys.ts';

/** Fingers do not follow a letter with Enter this soon. */
const BURST_MS = 8;
/** How long an Enter that came too soon waits for the next line. */
const HOLD_MS = 100;
/** A paste has ended once nothing has come for this long. */
const QUIET_MS = 200;

const BREAKS: Record<string, string> = { enter: '\r', 'ctrl+j': '\n', tab: '\t' };
const TEXT_AFTER_BREAK = /[\r\n\t][^\r\n\t]/;
const SEVERAL_LINES = /[^\r\n][\r\n]+[^\r\n]+[\r\n]/;

const isPlain = (key: Key): boolean => key.type === 'text' || (key.type === 'key' && chordOf(key) in BREAKS);
const textOf = (keys: Key[]): string =>
  keys.map((key) => (key.type === 'key' ? (BREAKS[chordOf(key)] ?? '') : key.text)).join('');

/**
 * Tells a paste from typing when the terminal puts no brackets around it. Its line breaks and tabs arrive as Enter
 * and Tab, which would send each line, but text follows them faster than anyone types.
 */
export class BarePasteDetector {
  #held: Key[] = [];
  #isPaste = false;
  /** The start of the text that has arrived with no pause, and when the last of it did. */
  #burst = { start: '', at: -Infinity };

  /** How long to wait for more before calling `flush`. */
  get waitMs(): number | undefined {
    if (this.#held.length === 0) return undefined;
    return this.#isPaste ? QUIET_MS : HOLD_MS;
  }

  /** Takes the keys of one read, and gives those that need not wait. */
  push(keys: Key[], now: number): Key[] {
    if (keys.length === 0) return [];
    const text = textOf(keys);
    if (!keys.every(isPlain) && !isPasteWithControls(keys, text)) {
      const earlier = this.flush();
      this.#burst.at = -Infinity;
      return [...earlier, ...keys];
    }
    const hasText = keys.some(({ type }) => type === 'text');
    const gap = now - this.#burst.at;
    if (hasText) this.#burst = { start: gap < HOLD_MS ? this.#burst.start : text.charAt(0), at: now };
    const isTooSoon = (hasText || gap < BURST_MS) && keys.some(({ type }) => type === 'key');
    if (this.#held.length === 0 && !isTooSoon) return keys;

    this.#isPaste ||=
      (hasText && this.#held.length > 0) ||
      TEXT_AFTER_BREAK.test(text) ||
      // A `!` command runs with no approval, so even one pasted line waits for the user to press Enter.
      this.#burst.start === '!';
    for (const key of keys) this.#held.push(key);
    return [];
  }

  flush(): Key[] {
    const [keys, isPaste] = [this.#held, this.#isPaste];
    this.#held = [];
    this.#isPaste = false;
    return isPaste ? [{ type: 'paste', text: textOf(keys).replace(/\r\n?/g, '\n') }] : keys;
  }
}

/** Copied text may hold a form feed or a backspace, but arrows and the like show that keys were pressed. */
function isPasteWithControls(keys: Key[], text: string): boolean {
  const isCopyable = (key: Key): boolean =>
    isPlain(key) || (key.type === 'key' && (key.name === 'backspace' || key.name.length === 1));
  return keys.every(isCopyable) && SEVERAL_LINES.test(text);
}
