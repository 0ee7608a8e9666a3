import { AGENTS } from '../../registry/agents.ts';
import { messageOf } from '../../system/errors.ts';
import type { Reader, ReaderContext, Source } from './reader.ts';

/** Each agent's reader, by the agent's name. */
export type Readers = ReadonlyMap<string, Reader>;

export async function loadReaders(): Promise<Readers> {
  const readers = new Map<string, Reader>();
  for (const { name, reader } of AGENTS) if (reader) readers.set(name, await reader());
  return readers;
}

/** An agent's sources by name, or undefined if its store cannot be read. */
export function listSources(
  agent: string,
  reader: Reader,
  context: ReaderContext,
): Map<string, Source> | undefined {
  try {
    const sources = new Map<string, Source>();
    for (const source of reader.list(context)) {
      const twin = sources.get(source.name);
      if (!twin || twin.modifiedAt <= source.modifiedAt) sources.set(source.name, source);
    }
    return sources;
  } catch (error) {
    context.warn(agent, messageOf(error));
    return undefined;
  }
}
