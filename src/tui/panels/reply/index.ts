import { definePanel } from '../../define-panel.tsx';
import { lastRows } from '../../text/rows.ts';

/** The end of the reply that is streaming. The transcript takes each row once it can no longer change. */
export const Reply = definePanel({
  select: ({ replyTail }) => replyTail.length > 0 && { replyTail },
  draw: ({ replyTail }, { spare }) => lastRows(replyTail, spare),
});
