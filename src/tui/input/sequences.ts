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

/** What the keypad types, from its first number in the kitty protocol. */
const KEYPAD = { first: 57399, characters: '0123456789./*-+\r=,' };
/** The control bytes that Ctrl gives with characters outside `@` to `_`. */
const CONTROL_BYTES: Record<string, number> = {
  ' ': 0,
  2: 0,
  3: 0x1b,
  4: 0x1c,
  5: 0x1d,
  6: 0x1e,
  7: 0x1f,
  8: 0x7f,
  '-': 0x1f,
  '/': 0x1f,
  '?': 0x7f,
};
/** The Russian, Greek and Hebrew letters on the keys A to Z, for terminals that do not say which key was pressed. */
const LAYOUTS = ['фисвуапршолдьтщзйкыегмцчня', 'αβψδεφγηιξκλμνοπ;ρστθωςχυζ', "שנבגקכעיןחלךצמםפ/רדאוה'סטז"];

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

/** A key in an extended encoding. It means what its plain bytes would, and keeps only the modifiers that add to that. */
function extendedKey(code: number, held: number, onUsLayout?: number): Key | undefined {
  const meant = KEYPAD.characters[code - KEYPAD.first]?.charCodeAt(0) ?? code;
  const name = BY_CODE_POINT[meant];
  if (name === 'esc') return named(name, held & ALT);
  if (name === 'backspace') return named(name, held & ~SHIFT);
  if (name === 'tab' || name === 'enter') return named(name, held & ~CTRL);
  if (name || !(held & (CTRL | ALT)) || meant > 0xffff) return keyOfCodePoint(meant, held);

  const latin = meant > 0x7f ? onUsLayout || latinKeyOf(meant) : meant;
  const byte = held & CTRL ? controlByteOf(latin) : undefined;
  return byte === undefined ? keyOfCodePoint(latin, held & ~SHIFT) : keyOfCodePoint(byte, held & ALT);
}

function latinKeyOf(code: number): number {
  const letter = String.fromCharCode(code).toLowerCase();
  const position = LAYOUTS.find((letters) => letters.includes(letter))?.indexOf(letter);
  return position === undefined ? code : 'a'.charCodeAt(0) + position;
}

function controlByteOf(code: number): number | undefined {
  return code >= 0x40 && code < 0x7f ? code & 0x1f : CONTROL_BYTES[String.fromCharCode(code)];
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

  if (final === 'u') return extendedKey(shifted || number, held, onUsLayout);
  if (final === '~' && number === 27) return third[0] ? extendedKey(third[0], held) : undefined;
  if (final === 'Z') return named('tab', held | SHIFT);
  const name = final === '~' ? BY_NUMBER[number] : BY_LETTER[final];
  return name ? named(name, held) : undefined;
}
