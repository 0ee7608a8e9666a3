import { messageOf } from '../../protocol/errors.ts';
import type { Reader, ReaderContext, Source } from './reader.ts';

/** An agent's sources by name, or undefined if its store cannot be read. */
export function listSources(reader: Reader, context: ReaderContext): Map<string, Source> | undefined {
  try {
    const oldestFirst = reader.list(context).toSorted((a, b) => a.modifiedAt - b.modifiedAt);
    return new Map(oldestFirst.map((source) => [source.name, source]));
  } catch (error) {
    context.warn(reader.agent, messageOf(error));
    return undefined;
  }
}
