import { statSync } from 'node:fs';
import { AGENTS } from '../../registry/agents.ts';
import type { LocalMachine } from '../../registry/descriptor.ts';
import { codeOf, messageOf } from '../../system/errors.ts';
import type { Reader, ReaderContext, Source } from './reader.ts';

/** Each agent's reader, by the agent's name. */
export type Readers = ReadonlyMap<string, Reader>;

/** Stands in for an agent that has no store, so that the sessions which it once had are marked as gone. */
const NO_SESSIONS: Reader = { list: () => [] };

/** Given a machine, it loads only the readers that have something to read there. */
export async function loadReaders(machine?: LocalMachine): Promise<Readers> {
  const readers = new Map<string, Reader>();
  for (const { name, reader, stores } of AGENTS) {
    const absent = machine && stores?.every((store) => !isPresent(store, machine));
    if (reader) readers.set(name, absent ? NO_SESSIONS : await reader());
  }
  return readers;
}

function isPresent(store: string, { env, paths }: LocalMachine): boolean {
  const [start = '', ...rest] = store.split('/');
  const root = start === '~' ? paths.home : env[start.slice(1)];
  if (!root || rest.length === 0) return Boolean(root);
  try {
    return statSync([root, ...rest].join('/'), { throwIfNoEntry: false }) !== undefined;
  } catch (error) {
    // The reader says why it cannot be read.
    return codeOf(error) !== 'ENOTDIR';
  }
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
