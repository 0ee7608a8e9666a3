import { z } from 'zod';
import { UserError } from '../../system/errors.ts';
import type { Tool } from '../../protocol/tool.ts';
import { defineChangeTool, type FileScope } from './change-tool.ts';
import { MAX_FILE_BYTES } from './disk.ts';
import { guessEncoding } from '../../system/code-page.ts';
import { decode, UTF8 } from '../../system/encoding.ts';
import { distortionOf } from './distortion.ts';
import { isNotebook } from './rendering.ts';
import { lineEndAt } from '../../system/line-ends.ts';
import { pathSchema } from '../../system/path-schema.ts';

export function writeTool(scope: FileScope): Tool {
  return defineChangeTool(scope, {
    name: 'write',
    description:
      'Create a file and its folders, or replace all of a file that you have read whole. To change part of one, use edit.',
    schema: z.object({ path: pathSchema, content: z.string().max(MAX_FILE_BYTES) }),
    async plan({ content }, place, bytes) {
      if (!bytes?.length) {
        return {
          before: '',
          after: content,
          encoding: UTF8,
          given: content,
          report: `Created ${place.shown}.`,
        };
      }
      const encoding = await guessEncoding(bytes);
      if (!encoding) throw new UserError(`${place.shown} is a binary file. To replace it, delete it first.`);
      const before = decode(bytes, encoding);
      const knownAsCells =
        isNotebook(place) &&
        (!content.trimStart().startsWith('{') || (await scope.seen.isOnlyRendered(place)));
      const distortion = distortionOf({ text: before, encoding, knownAsCells }, scope.modelView.keys());
      if (distortion) {
        throw new UserError(
          `${place.shown} was not replaced: ${distortion}. Use edit, which leaves the rest as it is. To discard all that it holds, delete it first.`,
        );
      }
      if (before) await scope.seen.refuseUnlessWhole(place, await scope.modelView.context());

      // The model was shown neither the BOM nor the line ends, so it cannot be asking to change them.
      const after = content.includes('\r') ? content : content.replaceAll('\n', lineEndAt(before, 0));
      return { before, after, encoding, given: content, report: `Replaced ${place.shown}.` };
    },
  });
}
