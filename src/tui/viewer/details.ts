import type { Item } from '../../protocol/transcript.ts';
import { inert } from '../../system/text.ts';
import { renderDiff } from '../text/diff.ts';
import { renderItem, renderToolTitle } from '../text/item.ts';
import { hang, INDENT, outputLines, wrap } from '../text/layout.ts';
import { renderMarkdown } from '../text/markdown.ts';
import { glyphs, theme } from '../theme.ts';

const MARGIN = INDENT.repeat(2);

/** The transcript with nothing folded, as one section for each step. */
export function detailSections(items: Item[], width: number): string[][] {
  return items.flatMap((item) => sectionsOf(item, width)).filter((rows) => rows.length > 0);
}

/** A section for each file, whose first line is its heading. */
export function diffSections(diffs: string[], width: number): string[][] {
  const room = width - INDENT.length;
  return diffs.map((diff) => {
    const [heading = ''] = diff.split('\n', 1);
    const hunks = renderDiff(diff.slice(heading.length), room);
    return hang([...wrap(theme.bold(inert(heading)), room), ...hunks], INDENT);
  });
}

function sectionsOf(item: Item, width: number): string[][] {
  const room = width - MARGIN.length;
  const plain = (text: string): string[] =>
    text.trim() ? wrap(outputLines(text.trimEnd()).join('\n'), room) : [];
  switch (item.type) {
    case 'user':
      return [hang(plain(item.text).map(theme.bold), `${theme.accent(glyphs.prompt)} `)];
    case 'tool':
      return [
        [
          renderToolTitle(item, width),
          ...hang(item.diff ? renderDiff(item.diff, room) : plain(item.output), MARGIN),
        ],
      ];
    case 'assistant': {
      const reasoning = hang(plain(item.reasoning ?? '').map(theme.italic), MARGIN);
      const heading = INDENT + theme.dim(`${glyphs.reasoning} Reasoning`);
      return [reasoning.length > 0 ? [heading, ...reasoning] : [], renderItem(item, width)];
    }
    case 'notice':
    case 'summary':
      return [
        [...renderItem(item, width), ...hang(renderMarkdown(item.text, width - INDENT.length), INDENT)],
      ];
    case 'info':
      return [renderItem(item, width)];
  }
}
