import { messageOf } from '../../system/errors.ts';
import type { Reader, ReaderContext, Source } from './reader.ts';

/** An agent's sources by name, or undefined if its store cannot be read. */
export function listSources(reader: Reader, context: ReaderContext): Map<string, Source> | undefined {
  try {
    const sources = new Map<string, Source>();
    for (const source of reader.list(context)) {
      const twin = sources.get(source.name);
      if (!twin || twin.modifiedAt <= source.modifiedAt) sources.set(source.name, source);
    }
    return sources;
  } catch (error) {
    context.warn(reader.agent, messageOf(error));
    return undefined;
  }
}
