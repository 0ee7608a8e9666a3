import type { Key, NamedKey } from './keys.ts';

const SHIFT = 1;
export const ALT = 2;
const CTRL = 4;
const SUPER = 8;

const BY_LETTER: Record<string, string> = { A: 'up', B: 'down', C: 'right', D: 'left', H: 'home', F: 'end' };
const BY_NUMBER: Record<number, string> = {
  1: 'home',
  3: 'delete',
  4: 'end',
  5: 'pageup',
  6: 'pagedown',
  7: 'home',
  8: 'end',
};
const BY_CODE_POINT: Record<number, string> = {
  8: 'backspace',
  9: 'tab',
  13: 'enter',
  27: 'esc',
  127: 'backspace',
  // The keypad, in the kitty protocol.
  57414: 'enter',
  57417: 'left',
  57418: 'right',
  57419: 'up',
  57420: 'down',
  57421: 'pageup',
  57422: 'pagedown',
  57423: 'home',
  57424: 'end',
  57426: 'delete',
};

function named(name: string, held: number): NamedKey {
  return { type: 'key', name, ctrl: (held & CTRL) > 0, alt: (held & ALT) > 0, shift: (held & SHIFT) > 0 };
}

/** The key for one character, with `held` as a bit set of modifiers. */
export function keyOfCodePoint(code: number, held = 0): Key | undefined {
  const name = BY_CODE_POINT[code];
  if (name) return named(name, held);
  if (code < 0x20) return named(String.fromCharCode(code + 0x40).toLowerCase(), held | CTRL);
  const isFunctionKey = code >= 0xe000 && code <= 0xf8ff;
  if (isFunctionKey || code > 0x10ffff || (code >= 0x80 && code < 0xa0)) return undefined;
  const character = String.fromCodePoint(code);
  if (held & (CTRL | ALT)) return named(character.toLowerCase(), held);
  return { type: 'text', text: held & SHIFT ? character.toUpperCase() : character };
}

/** The key for a CSI or SS3 sequence, or nothing for a terminal's reply or a key with no name here. */
export function keyOfSequence(parameters: string, final: string, alsoHeld = 0): Key | undefined {
  if (!/^[\d:;]*$/.test(parameters)) return undefined;
  const [first = [], second = [], third = []] = parameters
    .split(';')
    .map((field) => field.split(':').map(Number));
  const [number = 0, shifted, onUsLayout] = first;
  const [modifiers, event] = second;
  const held = ((modifiers || 1) - 1) | alsoHeld;
  const isRelease = event === 3;
  if (isRelease || held & SUPER) return undefined;

  if (final === 'u') {
    // Ctrl+C must work on a Cyrillic layout too.
    if (held & CTRL) return keyOfCodePoint(number > 0x7f ? onUsLayout || number : number, held);
    return keyOfCodePoint(shifted || number, held);
  }
  if (final === '~' && number === 27) return third[0] ? keyOfCodePoint(third[0], held) : undefined;
  if (final === 'Z') return named('tab', held | SHIFT);
  const name = final === '~' ? BY_NUMBER[number] : BY_LETTER[final];
  return name ? named(name, held) : undefined;
}
