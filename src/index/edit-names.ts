import type { ToolCall } from '../protocol/transcript.ts';
import { fileCallOf } from './file-calls.ts';
import { safeText } from './item-text.ts';

/** For each edit: about 400 names. */
const MAX_LENGTH = 4000;
const NAME = /[\p{L}_$][\p{L}\p{N}_$]*(?:[.-][\p{L}\p{N}_$]+){0,8}/gu;
const ASCII_NAME = /[a-z_$][\w$]*(?:[.-][\w$]+){0,8}/gi;
const MIN_NAME = 3;
/** Anything longer is data, such as base64. */
const MAX_NAME = 80;
/** These hold credentials of any shape, which masking would miss. */
const SECRET_FILE = /(?:^|\/)(?:\.env(?:\.(?!example$|sample$)[^/]+)?|\.netrc|\.pgpass)$|\.(?:pem|key)$/;

/** The names in the text of a reply's edits, once each. Code repeats itself, so they take a fraction of its room. */
export function editNames(calls: ToolCall[]): string {
  return calls.flatMap(namesIn).join(' ');
}

function namesIn(call: ToolCall): string[] {
  const { paths = [], texts = [] } = fileCallOf(call) ?? {};
  if (texts.length === 0 || paths.some((path) => SECRET_FILE.test(path))) return [];
  const text = safeText(texts.join('\n')).replaceAll('[secret]', ' ');
  const found = text.match(Buffer.byteLength(text) === text.length ? ASCII_NAME : NAME);
  const names = [...new Set(found)].filter(({ length }) => length >= MIN_NAME && length <= MAX_NAME);
  if (names.join(' ').length <= MAX_LENGTH) return names;

  // Long names tend to be the rare ones, which are what someone searches for.
  let left = MAX_LENGTH;
  const longest = names.toSorted((a, b) => b.length - a.length);
  const kept = new Set(longest.filter(({ length }) => (left -= length + 1) >= 0));
  return names.filter((name) => kept.has(name));
}
