import { HIDDEN_KEY, holdsKey } from '../../config/conceal.ts';
import { UserError } from '../../system/errors.ts';
import type { Item } from '../../protocol/transcript.ts';
import type { LocatedPath } from '../../system/locate.ts';
import type { Encoding } from '../../system/encoding.ts';
import { toLineFeeds } from '../../system/line-ends.ts';
import { LINE_CUT, MAX_LINE } from './page.ts';

/** What the model is shown, which may differ from what a file holds. */
export interface ModelView {
  /** The conversation as the model is sent it. */
  context(): Promise<readonly Item[]>;
  /** The keys that are masked in it. */
  keys(): readonly string[];
}

/** Control characters, which are letters in other code pages, or what is really a UTF-8 character. */
const NOT_LATIN1 = /[\x80-\x9f]|[\xc2-\xdf][\xa0-\xbf]|[\xe0-\xef][\xa0-\xbf]{2}/;

interface ReadFile {
  text: string;
  encoding: Encoding;
  /** Whether it is a notebook that the model knows by its cells, and not by its JSON. */
  knownAsCells: boolean;
}

/** Why `read` cannot show this file as it is, however it is asked. */
export function distortionOf(
  { text, encoding: { charset, codePage }, knownAsCells }: ReadFile,
  keys: readonly string[],
): string | undefined {
  if (knownAsCells) return 'a notebook is JSON, and read shows only its cells';
  if (holdsKey(text, keys)) return `it holds a key, which you see only as ${HIDDEN_KEY}`;
  const long = toLineFeeds(text)
    .split('\n')
    .findIndex((line) => line.length > MAX_LINE);
  if (long !== -1) return `line ${long + 1} is too long for read to show whole`;
  // A code page is only a guess, so it is the bytes that are judged.
  const bytes = codePage?.encode(text).toString('latin1') ?? text;
  if (!text.isWellFormed() || (charset === 'latin1' && NOT_LATIN1.test(bytes)))
    return 'some of its bytes are not shown as the characters that they stand for';
  if (new Set(text.match(/\r\n?|\n/g)).size > 1)
    return 'it mixes kinds of line end, which read does not show';
  return undefined;
}

/** Refuses a change that copies into a file what the model was shown in place of the real text. */
export async function refusePlaceholders(
  { shown }: LocatedPath,
  { before, after }: { before: string; after: string },
  modelView: ModelView,
): Promise<void> {
  for (const placeholder of modelView.keys().length > 0 ? [HIDDEN_KEY, LINE_CUT] : [LINE_CUT]) {
    if (after.split(placeholder).length <= before.split(placeholder).length) continue;
    const wasShown = (await modelView.context()).some((item) =>
      (item.type === 'tool' ? item.output : item.type === 'notice' ? item.text : '').includes(placeholder),
    );
    if (!wasShown) continue;
    throw new UserError(
      `${shown} was not changed: "${placeholder}" stands for text that you were not shown, and would be written in its place. Use edit on the text around it, or copy the real text with bash.`,
    );
  }
}
