import { inert } from '../../system/text.ts';
import { advance, graphemeEnd, graphemeStart } from '../text/cells.ts';
import { widthOf } from '../text/layout.ts';
import { lineEnd, lineStart, rowsAround } from './draft-rows.ts';
import { chordOf, type Key } from './keys.ts';
import { expandPastes, labelFor, type Pastes, type TextRange, spanAround } from './pastes.ts';

const UNDO_STEPS = 200;
const WORD = /[\p{L}\p{N}\p{M}_]/u;
const NOT_SPACE = /\S/;

/** What it takes to reverse one edit. Copies of the text would multiply a large paste. */
interface DraftChange {
  start: number;
  end: number;
  removed: string;
  cursor: number;
}

export interface Draft {
  /** As shown, with a label in place of each large paste. */
  readonly text: string;
  readonly pastes: Pastes;
  /** An offset into `text`, between two graphemes. */
  readonly cursor: number;
  readonly changes: readonly DraftChange[];
  /** What Ctrl+Y puts back. */
  readonly killed: string;
  /** Left by the last key for the next: typing undoes by the word, kills join, Up and Down keep their column. */
  readonly streak?: 'typing' | 'killing' | { column: number };
}

export const emptyDraft: Draft = { text: '', pastes: new Map(), cursor: 0, changes: [], killed: '' };

export function draftOf(text: string): Draft {
  const safe = inert(text);
  return { ...emptyDraft, text: safe, cursor: safe.length };
}

/** The whole text, with its pastes in place. */
export function textOf({ text, pastes }: Draft): string {
  return expandPastes(text, pastes);
}

/** Replaces a part of the draft, or all of it, as one step to undo. */
export function replaceText(
  draft: Draft,
  text: string,
  span: TextRange = { start: 0, end: draft.text.length },
): Draft {
  return replace(draft, span.start, span.end, inert(text));
}

/** Inserts a paste, as a label if it is large. The same paste again opens the first. */
export function pasteInto(draft: Draft, pasted: string): Draft {
  const text = inert(pasted);
  const label = labelFor(text, draft.pastes);
  if (!label) return insert(draft, text);
  const previous = pasteAtCursor(draft);
  if (previous?.text === text) return replaceText(draft, text, previous);
  return insert({ ...draft, pastes: new Map(draft.pastes).set(label, text) }, label);
}

/** The collapsed paste that ends at the cursor. */
export function pasteAtCursor({ text, cursor, pastes }: Draft): (TextRange & { text: string }) | undefined {
  const span = spanAround(text, cursor - 1, pastes);
  const pasted = pastes.get(text.slice(span.start, span.end));
  return pasted === undefined ? undefined : { ...span, text: pasted };
}

/**
 * The draft after a key, or nothing if the key is not the draft's to handle.
 * Given the `width` that it is laid out in, Up and Down move by wrapped rows instead of lines.
 */
export function editDraft(draft: Draft, key: Key, width = Infinity): Draft | undefined {
  if (key.type === 'text') return type(draft, key.text);
  if (key.type === 'paste') return insert(draft, inert(key.text));
  const { text, cursor } = draft;
  switch (chordOf(key)) {
    case 'shift+enter':
    case 'alt+enter':
    case 'ctrl+j':
      return insert(draft, '\n');
    case 'left':
      return move(draft, graphemeStart(text, cursor - 1));
    case 'right':
    case 'ctrl+f':
      return move(draft, graphemeEnd(text, cursor));
    case 'ctrl+left':
    case 'alt+left':
    case 'alt+b':
      return move(draft, wordStart(draft, WORD));
    case 'ctrl+right':
    case 'alt+right':
    case 'alt+f':
      return move(draft, wordEnd(draft));
    case 'home':
    case 'ctrl+a':
      return move(draft, lineStart(text, cursor));
    case 'end':
    case 'ctrl+e':
      return move(draft, lineEnd(text, cursor));
    case 'ctrl+home':
      return move(draft, 0);
    case 'ctrl+end':
      return move(draft, text.length);
    case 'up':
    case 'ctrl+p':
      return changeRow(draft, -1, width);
    case 'down':
    case 'ctrl+n':
      return changeRow(draft, 1, width);
    case 'backspace':
      return replace(draft, graphemeStart(text, cursor - 1), cursor, '');
    case 'delete':
      return replace(draft, cursor, graphemeEnd(text, cursor), '');
    case 'ctrl+d':
      // On an empty draft it means end of input, as in a shell.
      return text === '' ? undefined : replace(draft, cursor, graphemeEnd(text, cursor), '');
    case 'ctrl+w':
      return kill(draft, wordStart(draft, NOT_SPACE));
    case 'alt+backspace':
    case 'ctrl+backspace':
      return kill(draft, wordStart(draft, WORD));
    case 'alt+d':
    case 'alt+delete':
    case 'ctrl+delete':
      return kill(draft, wordEnd(draft));
    // At the edge of a line these take the line feed, so that repeating them goes on.
    case 'ctrl+u':
      return kill(draft, Math.min(lineStart(text, cursor), Math.max(0, cursor - 1)));
    case 'ctrl+k':
      return kill(draft, Math.max(lineEnd(text, cursor), Math.min(text.length, cursor + 1)));
    case 'ctrl+y':
      return insert(draft, draft.killed);
    case 'ctrl+t':
      return transpose(draft);
    case 'ctrl+_':
      return undo(draft);
    default:
      return undefined;
  }
}

function move(draft: Draft, to: number): Draft {
  return { ...draft, cursor: pastLabel(draft, to), streak: undefined };
}

/** Where the cursor ends up on its way to `to`, since it never rests inside a label. */
function pastLabel({ text, cursor, pastes }: Draft, to: number): number {
  const { start, end } = spanAround(text, to, pastes);
  return to < cursor ? start : end;
}

function replace(draft: Draft, from: number, to: number, added: string): Draft {
  const { start } = spanAround(draft.text, from, draft.pastes);
  const { end } = spanAround(draft.text, to, draft.pastes);
  if (start === end && added === '') return draft;
  const text = draft.text.slice(0, start) + added + draft.text.slice(end);
  const change = {
    start,
    end: start + added.length,
    removed: draft.text.slice(start, end),
    cursor: draft.cursor,
  };
  // The edit may have joined what is on either side of the cursor into one grapheme.
  const joined = graphemeStart(text, change.end);
  const cursor = joined === change.end ? joined : graphemeEnd(text, joined);
  return {
    ...draft,
    text,
    cursor,
    changes: [...draft.changes.slice(1 - UNDO_STEPS), change],
    streak: undefined,
  };
}

function insert(draft: Draft, added: string): Draft {
  return replace(draft, draft.cursor, draft.cursor, added);
}

function type(draft: Draft, typed: string): Draft {
  const added = inert(typed);
  const next: Draft = { ...insert(draft, added), streak: 'typing' };
  const last = draft.changes.at(-1);
  if (draft.streak !== 'typing' || last?.end !== draft.cursor || added.startsWith(' ')) return next;
  return { ...next, changes: draft.changes.with(-1, { ...last, end: last.end + added.length }) };
}

function kill(draft: Draft, towards: number): Draft {
  const { text, cursor } = draft;
  const to = pastLabel(draft, towards);
  if (to === cursor) return draft;
  const earlier = draft.streak === 'killing' ? draft.killed : '';
  const killed = to < cursor ? text.slice(to, cursor) + earlier : earlier + text.slice(cursor, to);
  return { ...replace(draft, Math.min(to, cursor), Math.max(to, cursor), ''), killed, streak: 'killing' };
}

function transpose(draft: Draft): Draft {
  const { text, cursor } = draft;
  const middle = cursor === lineEnd(text, cursor) ? graphemeStart(text, cursor - 1) : cursor;
  if (middle <= lineStart(text, cursor)) return draft;
  const start = graphemeStart(text, middle - 1);
  const end = graphemeEnd(text, middle);
  if ([start, middle, end].some((at) => pastLabel(draft, at) !== at)) return draft;
  return replace(draft, start, end, text.slice(middle, end) + text.slice(start, middle));
}

function undo(draft: Draft): Draft {
  const change = draft.changes.at(-1);
  if (!change) return draft;
  const text = draft.text.slice(0, change.start) + change.removed + draft.text.slice(change.end);
  return { ...draft, text, cursor: change.cursor, changes: draft.changes.slice(0, -1), streak: undefined };
}

function changeRow(draft: Draft, step: 1 | -1, width: number): Draft | undefined {
  const { text, cursor, streak } = draft;
  const { rows, index } = rowsAround(text, cursor, width, 1);
  const target = rows[index + step];
  if (!target) return undefined;
  const column = typeof streak === 'object' ? streak.column : widthOf(text.slice(rows[index]?.start, cursor));
  const reached = target.start + advance(text.slice(target.start, target.end), 0, column).end;
  // The end of a wrapped row is already the start of the next.
  const spills =
    reached === rows[index + step + 1]?.start || (reached === target.end && reached < lineEnd(text, reached));
  return {
    ...draft,
    cursor: pastLabel(draft, spills ? graphemeStart(text, reached - 1) : reached),
    streak: { column },
  };
}

function wordStart({ text, cursor }: Draft, word: RegExp): number {
  let at = cursor;
  while (at > 0 && !word.test(text.charAt(at - 1))) at -= 1;
  while (at > 0 && word.test(text.charAt(at - 1))) at -= 1;
  return graphemeStart(text, at);
}

function wordEnd({ text, cursor }: Draft): number {
  let at = cursor;
  while (at < text.length && !WORD.test(text.charAt(at))) at = graphemeEnd(text, at);
  while (at < text.length && WORD.test(text.charAt(at))) at = graphemeEnd(text, at);
  return at;
}
