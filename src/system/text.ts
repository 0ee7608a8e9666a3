import { stripVTControlCharacters } from 'node:util';

// oxlint-disable-next-line no-control-regex
const CONTROLS = /[\u0000-\u0008\u000b-\u001f\u007f-\u009f\u202a-\u202e\u2066-\u2069]/g;

/** Text that cannot act on a terminal: no escape sequences, and no controls but tab and line feed. */
export function inert(text: string): string {
  return stripVTControlCharacters(text).replace(CONTROLS, '');
}

const CONTROL_NAMES: Record<string, string> = { '\x07': 'BEL', '\b': 'BS', '\r': 'CR', '\x1b': 'ESC' };

const hexOf = (character: string): string => (character.codePointAt(0) ?? 0).toString(16).padStart(4, '0');

/** As safe as `inert`, but drops nothing: what cannot be seen is spelt out, as in `⟨ESC⟩` and `⟨U+202E⟩`. */
export function visible(text: string): string {
  // Controls, whatever draws nothing, and blanks that pass for a space. Tab and line feed are left to the layout.
  // Not a constant, since building its classes would cost every start a millisecond.
  const unseen = /(?![\t\n ])[\p{Cc}\p{Cf}\p{Cs}\p{Co}\p{Cn}\p{Z}\p{Default_Ignorable_Code_Point}\u2800]/gu;
  return text.replace(unseen, (each) => `⟨${CONTROL_NAMES[each] ?? `U+${hexOf(each).toUpperCase()}`}⟩`);
}

/** As `visible`, on one line. */
export function visibleLine(text: string): string {
  return visible(text).replaceAll('\n', '↵').replaceAll('\t', '⇥');
}

/** Legal in a JSON string, but a terminal acts on them, or a line reader splits on them. */
const UNSAFE_IN_JSON = /[\u007f-\u009f\u2028\u2029\p{Bidi_Control}]/gu;

/** The JSON that baton prints. It parses to the same value as that of `JSON.stringify`. */
export function inertJson(value: unknown, indent?: number): string {
  return JSON.stringify(value, undefined, indent).replace(UNSAFE_IN_JSON, (each) => `\\u${hexOf(each)}`);
}

/** At most `limit` UTF-16 units, the last an ellipsis if anything was cut. Never splits a surrogate pair. */
export function clip(text: string, limit: number): string {
  if (text.length <= limit) return text;
  return `${text.slice(0, limit - 1).replace(/[\ud800-\udbff]$/, '')}…`;
}

/** The start and the end of a long text, saying how much is missing between them. */
export function clipMiddle(text: string, limit: number): string {
  if (text.length <= limit) return text;
  const half = Math.floor(limit / 2);
  const gap = `\n[… ${text.length - 2 * half} characters left out …]\n`;
  return (text.slice(0, half) + gap + text.slice(text.length - half)).toWellFormed();
}

/** One short inert line, fit for a title. */
export function oneLine(text: string, limit = 80): string {
  const start = text.trimStart().slice(0, limit * 8);
  return clip(inert(start).replace(/\s+/g, ' ').trim(), limit);
}

/** One word of a POSIX shell's command line, whatever it holds. */
export function shellQuote(word: string): string {
  return `'${word.replaceAll("'", String.raw`'\''`)}'`;
}

export function plural(count: number, one: string, many = `${one}s`): string {
  return `${count} ${count === 1 ? one : many}`;
}

/** Wraps text for the model in a tag that the text cannot close or forge. */
export function tagged(
  tag: string,
  text: string,
  attributes: Record<string, string | undefined> = {},
): string {
  const listed = Object.entries(attributes).flatMap(([name, value]) =>
    value === undefined ? [] : [` ${name}="${value.replace(/["<>\n]/g, ' ')}"`],
  );
  const body = text.replace(new RegExp(`<(?=\\s*/?\\s*${tag})`, 'gi'), '&lt;');
  return `<${tag}${listed.join('')}>\n${body}\n</${tag}>`;
}

/** Several agents attach the file that an `@path` in their prompt names. A diff's `@@` names none. */
export function withoutMentions(text: string): string {
  return text.replace(/(?<![\w\\@])@(?!@+\s)/g, '\\@');
}

/** `name`, or else the first of `name-2`, `name-3`… that is free. */
export function numbered(name: string, taken: ReadonlySet<string>): string {
  let candidate = name;
  for (let count = 2; taken.has(candidate); count++) candidate = `${name}-${count}`;
  return candidate;
}
