import type { SessionInfo } from '../../protocol/event.ts';
import { oneLine } from '../../system/text.ts';
import { glyphs, theme } from '../theme.ts';
import { fit, INDENT, widthOf } from './layout.ts';

/** What an empty session opens with. */
export function greetingRows({ workspace }: SessionInfo, width: number): string[] {
  return [
    `${theme.bold('baton')} ${theme.dim(`${glyphs.separator} ${oneLine(workspace, width)}`)}`,
    theme.dim('Say what you want done. /help lists the keys and commands.'),
  ].map((row) => fit(INDENT + row, width));
}

/** Marks where a session begins in the scrollback. */
export function dividerRow(label: string, width: number): string {
  const start = fit(`${glyphs.rule} ${label} `, width);
  return theme.dim(start + glyphs.rule.repeat(Math.max(0, width - widthOf(start))));
}
