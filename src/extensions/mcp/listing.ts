import { z } from 'zod';
import { UserError } from '../../system/errors.ts';
import type { McpServer } from './server.ts';

const MAX_PAGES = 1000;

/** The first `limit` entries of a list that comes in pages, under `key`. One that cannot be read is left out. */
export async function listOf<Entry>(
  server: McpServer,
  { method, key, entry, limit }: { method: string; key: string; entry: z.ZodType<Entry>; limit: number },
  signal?: AbortSignal,
): Promise<{ entries: Entry[]; isWhole: boolean }> {
  const pageSchema = z.looseObject({ nextCursor: z.string().nullish() });
  const entries: Entry[] = [];
  let cursor: string | undefined;
  for (let pages = 0; pages < MAX_PAGES && entries.length <= limit; pages++) {
    const page = await server.request({ method, params: { cursor } }, pageSchema, { signal });
    const listed = page[key];
    if (!Array.isArray(listed)) throw new UserError('Its answer does not follow the protocol.');
    for (const { success, data } of listed.map((each) => entry.safeParse(each)))
      if (success) entries.push(data);
    cursor = page.nextCursor || undefined;
    if (!cursor) break;
  }
  return { entries: entries.slice(0, limit), isWhole: !cursor && entries.length <= limit };
}
