import type { SessionHit } from '../../../protocol/history.ts';
import type { Item } from '../../../protocol/transcript.ts';
import { inert, oneLine } from '../../../system/text.ts';
import type { Size } from '../../state.ts';
import { renderItem } from '../../text/item.ts';
import { hang, INDENT, wrap } from '../../text/layout.ts';
import { labelledRule, LayoutCache } from '../../text/rows.ts';
import { glyphs, theme } from '../../theme.ts';
import type { Preview } from './state.ts';

/** How much of a long message is laid out on either side of its match. */
const REACH = 4000;

interface PreviewPage {
  rows: string[];
  /** The row with the most matching words, or -1. */
  match: number;
}

const layouts = new LayoutCache<Item[], PreviewPage>();

export function previewRows(preview: Preview, area: Size): string[] {
  const { rows } = pageOf(preview, area.columns);
  const top = topRow(preview, area, preview.scroll);
  const shown = rows.slice(top, top + area.rows - 1);
  const name = theme.dim(oneLine(`${preview.hit.agent}:${preview.hit.id}`));
  const more = (top > 0 ? '↑' : '') + (top + shown.length < rows.length ? '↓' : '');
  const heading = labelledRule(name, more && theme.dim(`${more} pgup/pgdn`), area.columns);
  return [heading, ...(rows.length > 0 ? shown : [INDENT + theme.dim('Nothing to show.')])];
}

export function scrollPreview(preview: Preview, area: Size, pages: number): Preview {
  const wanted = preview.scroll + pages * Math.max(1, area.rows - 2);
  return { ...preview, scroll: topRow(preview, area, wanted) - topRow(preview, area, 0) };
}

/** Unscrolled, the match is near the top, and without one the latest turn is at the bottom. */
function topRow(preview: Preview, area: Size, scroll: number): number {
  const { rows, match } = pageOf(preview, area.columns);
  const last = Math.max(0, rows.length - (area.rows - 1));
  const within = (row: number): number => Math.max(0, Math.min(last, row));
  return within(within(match === -1 ? last : match - Math.floor((area.rows - 1) / 3)) + scroll);
}

function pageOf(preview: Preview, width: number): PreviewPage {
  return layouts.of(preview.items, width, () => layOutPage(preview, width));
}

function layOutPage({ hit, items }: Preview, width: number): PreviewPage {
  const pattern = matchPattern(hit);
  const rows = items.flatMap((item, at) => [
    ...(item.type === 'user' && at > 0 ? [''] : []),
    ...itemRows(item, pattern, width),
  ]);
  const counts = rows.map((row) => new Set(pattern && row.toLowerCase().match(pattern)).size);
  const most = counts.reduce((a, b) => Math.max(a, b), 1);
  return { rows, match: counts.indexOf(most) };
}

/** The words as the index matched them, which covers prefixes and folded accents. */
function matchPattern({ snippet, highlights }: SessionHit): RegExp | undefined {
  const words = highlights
    .flatMap(([start, end]) => snippet.slice(start, end).split(/\s+/))
    .filter(Boolean)
    .toSorted((a, b) => b.length - a.length)
    .map((word) => word.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&'));
  return words.length > 0 ? new RegExp(words.join('|'), 'gi') : undefined;
}

function itemRows(item: Item, pattern: RegExp | undefined, width: number): string[] {
  if (item.type !== 'user' && item.type !== 'assistant') return renderItem(item, width);
  const from = Math.max(0, (pattern ? item.text.search(pattern) : 0) - REACH);
  const to = from + 2 * REACH;
  const excerpt = (from > 0 ? '…' : '') + item.text.slice(from, to) + (to < item.text.length ? '…' : '');
  const text = inert(excerpt.toWellFormed()).trim();
  if (text === '') return [];
  const marked = pattern ? text.replace(pattern, (word) => theme.match(word)) : text;
  const room = width - INDENT.length;
  return item.type === 'user'
    ? hang(wrap(theme.bold(marked), room), `${theme.dim(glyphs.prompt)} `)
    : hang(wrap(marked, room), INDENT);
}
