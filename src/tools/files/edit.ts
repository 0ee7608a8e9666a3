import { z } from 'zod';
import { UserError } from '../../system/errors.ts';
import { plural } from '../../system/text.ts';
import type { Tool } from '../../protocol/tool.ts';
import { notFound } from '../../system/locate.ts';
import { defineChangeTool, type FileScope } from './change-tool.ts';
import { MAX_FILE_BYTES } from './disk.ts';
import { guessEncoding } from '../../system/code-page.ts';
import { decode } from '../../system/encoding.ts';
import { replaceText } from './replace.ts';
import { pathSchema } from '../../system/path-schema.ts';

export function editTool(scope: FileScope): Tool {
  return defineChangeTool(scope, {
    name: 'edit',
    description:
      'Replace old_text with new_text in a file. Copy old_text exactly, with its indentation but no line numbers, and include enough to match only once, unless replace_all is set.',
    schema: z.object({
      path: pathSchema,
      old_text: z.string().min(1, 'must not be empty; use write to create a file'),
      new_text: z.string().max(MAX_FILE_BYTES),
      replace_all: z.boolean().optional(),
    }),
    async plan({ old_text: oldText, new_text: newText, replace_all: all = false }, place, bytes) {
      if (!bytes) throw await notFound(place);
      const encoding = await guessEncoding(bytes);
      if (!encoding) throw new UserError(`${place.shown} is a binary file. Only text can be edited.`);

      const before = decode(bytes, encoding);
      const { text: after, count } = replaceText(before, { oldText, newText, all });
      return { before, after, encoding, report: `Edited ${place.shown}: ${plural(count, 'replacement')}.` };
    },
  });
}
