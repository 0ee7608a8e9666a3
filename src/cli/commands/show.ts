import { safeItem } from '../../index/item-text.ts';
import { ItemWindow } from '../../index/item-window.ts';
import { MarkdownWriter } from '../../index/markdown.ts';
import { readEnd, streamSession } from '../../index/read-session.ts';
import { loadReaders } from '../../index/sources/readers.ts';
import { toIndexed } from '../../index/sessions.ts';
import { codeOf, UsageError } from '../../system/errors.ts';
import type { IndexedSession } from '../../protocol/history.ts';
import { inert, oneLine, inertJson } from '../../system/text.ts';
import type { Item } from '../../protocol/transcript.ts';
import { EXIT } from '../options.ts';
import { BlockingOutput } from './blocking-output.ts';
import { namedSession, showWarning, withIndex } from './local-index.ts';

interface Document {
  add(item: Item): void;
  end(): void;
}

export async function show(name: string, options: { json?: boolean; last?: string }): Promise<number> {
  const last = options.last === undefined ? undefined : parseCount(options.last);
  const output = new BlockingOutput(process.stdout.fd);
  try {
    await withIndex(async (index) => {
      const session = await namedSession(index, name);
      const document = options.json
        ? jsonDocument(toIndexed(session), (text) => output.write(text))
        : new MarkdownWriter(session, (text) => output.write(inert(text)));
      const context = {
        readers: await loadReaders({ paths: index.paths, env: process.env }),
        paths: index.paths,
        env: process.env,
        warn: showWarning,
      };
      const window = last === undefined ? undefined : new ItemWindow({ last });
      const end = window && readEnd(index.db, session, { last }, context);
      const { origin } =
        end ??
        streamSession(index.db, session, context, (item) =>
          window ? window.add(item) : document.add(safeItem(item, Infinity)),
        );
      for (const item of (end ?? window?.finish())?.latest ?? []) document.add(item);
      document.end();
      output.flush();
      if (origin === 'index') process.stderr.write('This is the index’s copy, which has no tool results.\n');
    });
  } catch (error) {
    // A reader that has seen enough, such as `head`, is no error.
    if (codeOf(error) !== 'EPIPE') throw error;
  }
  return EXIT.done;
}

function parseCount(text: string): number {
  if (/^[1-9]\d*$/.test(text)) return Number(text);
  throw new UsageError(`--last takes a whole number from 1 up, not "${oneLine(text)}".`);
}

/** One object, with an item to a line. */
function jsonDocument(session: IndexedSession, write: (text: string) => void): Document {
  const facts = inertJson({ ...session, updatedAt: new Date(session.updatedAt).toISOString() });
  write(`${facts.slice(0, -1)},"items":[`);
  let count = 0;
  return {
    add: (item) => write(`${count++ > 0 ? ',' : ''}\n${inertJson(item)}`),
    end: () => write('\n]}\n'),
  };
}
