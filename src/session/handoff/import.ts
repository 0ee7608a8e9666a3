import { randomUUID } from 'node:crypto';
import { UserError } from '../../system/errors.ts';
import type { IndexedSession } from '../../protocol/history.ts';
import { formatSessionRef } from '../../index/session-ref.ts';
import { oneLine } from '../../system/text.ts';
import type { Item, NewItem } from '../../protocol/transcript.ts';
import type { Store } from '../../store/store.ts';
import { ASSUMED_WINDOW, type Digest, digest } from './digest.ts';
import type { Items } from './items.ts';
import { COMPACT_AT } from '../../model/tokens.ts';

/** The most that the system prompt and the tools take. */
const PREAMBLE_TOKENS = 4000;
/** The share of the remaining room that is filled, so that work can go on before the first compaction. */
const FILL = 0.6;
const FEWEST_TOKENS = 600;

interface ImportOptions {
  store: Store;
  /** The new session belongs to its `workspace`. */
  source: Pick<IndexedSession, 'agent' | 'id' | 'title' | 'workspace'>;
  items: Items;
  /** The window of the model that will continue it, in tokens, if it is known. */
  window: number | undefined;
  /** Who answers in the new session, if not baton. */
  agent?: string;
}

/** Copies as much of a conversation as fits into a new baton session, and returns its id. It is left closed. */
export async function importSession({
  store,
  source,
  items,
  window = ASSUMED_WINDOW,
  agent = 'baton',
}: ImportOptions): Promise<string> {
  const tokens = Math.max((window * COMPACT_AT - PREAMBLE_TOKENS) * FILL, FEWEST_TOKENS);
  const kept = await digest(items, tokens);
  const name = formatSessionRef(source);
  const copied: Item[] = kept.steps.flat();
  const [first] = copied;
  if (!first) throw new UserError(`Nothing was said in ${name}, so there is nothing to continue.`);

  const record = store.create({ agent, workspace: source.workspace });
  try {
    record.atomically(() => {
      for (const item of [{ ...introduction(source, kept), at: first.at }, ...copied]) {
        record.items.append({ ...item, id: randomUUID(), imported: true });
      }
      record.items.append({ ...disclosure(name, kept), id: randomUUID(), at: Date.now() });
      record.rename(`${oneLine(source.title)} (from ${source.agent})`);
    });
    return record.header.id;
  } finally {
    record.close();
  }
}

function introduction({ agent, id }: ImportOptions['source'], { background, omissions }: Digest): NewItem {
  const text = [
    `The conversation below was imported from ${agent} session ${id}, and you continue it. Its calls used that agent's tools: use only your own, and read a file again before you edit it.`,
    ...(omissions ? [`${omissions} session_read shows the original.`] : []),
    ...background,
  ].join('\n');
  return { type: 'notice', kind: 'notice', title: `Imported from ${agent}`, text };
}

function disclosure(name: string, { omissions }: Digest): NewItem {
  const text = omissions
    ? `Continuing in a copy; the original is unchanged. ${omissions} To read it all: baton show ${name}`
    : `Continuing ${name} in a copy; the original is unchanged.`;
  return { type: 'info', level: 'info', text };
}
