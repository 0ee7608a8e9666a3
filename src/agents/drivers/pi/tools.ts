import { type Fields, listOf, stringOf } from '../../../system/fields.ts';
import type { ToolUse } from '../tool-use.ts';

export function piToolUse(id: string, tool: string, args: Fields): ToolUse {
  const replacements = [args, ...listOf(args.edits)].flatMap(({ oldText: before, newText: after }) =>
    typeof before === 'string' && typeof after === 'string' ? [{ before, after }] : [],
  );
  return { id, name: tool === 'find' ? 'glob' : tool, args, path: pathOf(args), replacements };
}

/** pi drops a leading `@` and makes odd spaces plain, and baton must judge the file that pi will open. */
function pathOf({ path }: Fields): string | undefined {
  return stringOf(path)
    ?.replace(/^@/, '')
    .replace(/[\u00a0\u2000-\u200a\u202f\u205f\u3000]/g, ' ');
}
