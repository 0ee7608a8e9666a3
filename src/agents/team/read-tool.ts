import { z } from 'zod';
import type { Message } from '../../protocol/inbox.ts';
import { plural, tagged } from '../../system/text.ts';
import type { Tool } from '../../protocol/tool.ts';
import { defineTool, MAX_OUTPUT } from '../../tools/define-tool.ts';

/** Leaves room for the closing line, so that no body is cut. */
const ROOM = MAX_OUTPUT - 200;

/** Runs beside the caller's own inbox, so that a message is pulled or injected, never both. */
export function readTool(deliverable: () => Message[]): Tool {
  return defineTool({
    name: 'team_read_messages',
    description: 'Read your unread mail, oldest first. It also arrives by itself, so do not poll.',
    schema: z.object({
      teamRunId: z.string().optional(),
      sinceId: z.string().optional().describe('Only mail after this one'),
      mark_read: z.boolean().optional().describe('false peeks'),
    }),
    effect: 'internal',
    async run({ sinceId, mark_read = true }) {
      const unread = deliverable().filter(({ kind }) => kind === 'mail');
      const wanted = unread.slice(unread.findIndex(({ id }) => id === sinceId) + 1);
      let used = 0;
      const shown = wanted
        .map(({ id, from, text }) => ({ id, text: tagged('mail', text, { from, id }) }))
        .filter(({ text }) => (used += text.length + 1) <= ROOM);
      const left = wanted.length - shown.length;
      const lines = shown.map(({ text }) => text);
      if (left > 0) lines.push(`${plural(left, 'message')} did not fit here, and will arrive next.`);
      return {
        output: lines.join('\n') || 'No unread mail.',
        consumes: mark_read ? shown.map(({ id }) => id) : [],
        metadata: { count: shown.length, markedRead: mark_read },
      };
    },
    title: (_, result) => (result ? plural(result.metadata.count, 'message') : 'mail'),
  });
}
