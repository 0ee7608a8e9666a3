import { IMAGE_FILE, IMAGE_LABEL } from '../../../protocol/images.ts';
import { mentionedPaths } from '../../../system/mention-syntax.ts';
import { parseSlash } from '../../../system/slash-syntax.ts';
import type { TuiContext } from '../../bindings.ts';
import { type Draft, replaceText } from '../../input/draft.ts';
import type { Key } from '../../input/keys.ts';
import type { TuiState } from '../../state.ts';

/** Room for a message's worth of long paths. */
const MAX_PASTED_PATHS = 8192;
/** A terminal that brackets no paste gives a dropped file as one burst of typing. */
const DROPPED = /^['"]?(?:~?\/|file:)/;
const NEW_MESSAGES_ONLY = 'An image can be added only to a new message.';

export const hasImageLabel = (text: string): boolean => text.search(IMAGE_LABEL) >= 0;

export function namesImage(text: string): boolean {
  return hasImageLabel(text) || mentionedPaths(text).some((path) => IMAGE_FILE.test(path));
}

/** In a command or a search, a pasted path stays text. */
export function takesImages({ draft, setAside }: TuiState): boolean {
  const isInArgument = parseSlash(draft.text) !== undefined && /\s/.test(draft.text);
  return !setAside && !draft.text.startsWith('!') && !isInArgument;
}

/** Call once `key` is in the draft. If it brought the paths of images, their labels take its place. */
export function attachDropped({ store, services }: TuiContext, key: Key, before: TuiState): void {
  if (key.type === 'key' || key.text.length > MAX_PASTED_PATHS || !takesImages(before)) return;
  if (key.type === 'text' && !DROPPED.test(key.text)) return;
  if (!IMAGE_FILE.test(key.text.trimEnd().replace(/['"]$/, ''))) return;
  if (before.editing) return store.setState({ hint: NEW_MESSAGES_ONLY });

  const { text, cursor } = store.getState().draft;
  const start = before.draft.cursor;
  const inserted = text.slice(start, cursor);
  services.attach(async (composer) => {
    const labels = await composer.attachPasted(
      key.text,
      before.machine ? undefined : before.view.info?.workspace,
    );
    if (labels.length === 0) return;
    const replacement = labels.join(' ') + (/\s$/.test(inserted) ? ' ' : '');
    store.setState(({ draft }) => ({ draft: swapped(draft, inserted, start, replacement) }));
  });
}

export function attachClipboard({ store, services }: TuiContext): void {
  if (store.getState().editing) return store.setState({ hint: NEW_MESSAGES_ONLY });
  const start = store.getState().draft.cursor;
  services.attach(async (composer) => {
    const label = await composer.attachClipboard();
    store.setState(({ draft }) => ({ draft: swapped(draft, '', Math.min(start, draft.text.length), label) }));
  });
}

/** The user may have typed on, so the old text is looked for, and the cursor keeps its place. */
function swapped(draft: Draft, old: string, near: number, text: string): Draft {
  const start = draft.text.startsWith(old, near) ? near : draft.text.indexOf(old);
  if (start < 0) return draft;
  const next = replaceText(draft, text, { start, end: start + old.length });
  if (draft.cursor < start) return { ...next, cursor: draft.cursor };
  return { ...next, cursor: Math.max(next.cursor, draft.cursor + next.text.length - draft.text.length) };
}
