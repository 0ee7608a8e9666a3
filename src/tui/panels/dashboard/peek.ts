import type { LiveSession } from '../../../protocol/live.ts';
import type { SessionView } from '../../../protocol/session-view.ts';
import type { Item } from '../../../protocol/transcript.ts';
import { inert, oneLine, visibleLine } from '../../../system/text.ts';
import { renderItem } from '../../text/item.ts';
import { INDENT, wrap } from '../../text/layout.ts';
import { renderMarkdown } from '../../text/markdown.ts';
import { dottedWithin, firstRows, indent, lastRows, LayoutCache } from '../../text/rows.ts';
import { toolLabel, toolSubject } from '../../text/tool-label.ts';
import { glyphs, theme } from '../../theme.ts';
import { questionRows } from '../dialog/question.ts';
import type { ShownDashboard } from './state.ts';

/** How much of the end of a reply is laid out. */
const REPLY_REACH = 4096;

const layouts = new LayoutCache<Item>();

/** The selected session's question, or else its last lines. */
export function peekRows(
  session: LiveSession,
  peek: ShownDashboard['peek'],
  width: number,
  limit: number,
): string[] {
  const note = (text: string): string[] => indent(wrap(theme.dim(inert(text)), width - INDENT.length));
  if (session.state === 'ended') return note('It has ended. Enter or a reply resumes it.');
  if (typeof peek !== 'object') return note(peek ?? '');
  const [question] = peek.questions;
  if (!question) return lastLines(peek, width, limit);
  const labels = question.choices.map(({ label }) => visibleLine(label));
  // Cutting the row's end would hide every way to say no.
  const longestFirst = labels.toSorted((a, b) => b.length - a.length).slice(0, -1);
  const choices = dottedWithin(width - INDENT.length, labels, longestFirst);
  return [...firstRows(questionRows(question, width), limit - 1), INDENT + theme.dim(choices)];
}

function lastLines({ items, reply, calls }: SessionView, width: number, limit: number): string[] {
  const end = (text: string): string[] => renderMarkdown(text.slice(-REPLY_REACH).toWellFormed(), width);
  const running = calls.map(
    ({ call }) => `${glyphs.unchecked} ${oneLine(`${toolLabel(call.name)} ${toolSubject(call)}`, 200)}`,
  );
  let rows = [...end(reply.text), ...indent(running)];
  for (const item of items.toReversed()) {
    if (rows.length >= limit) break;
    const layOut = (): string[] => (item.type === 'assistant' ? end(item.text) : renderItem(item, width));
    rows = [...layouts.of(item, width, layOut), ...rows];
  }
  return lastRows(rows, limit);
}
