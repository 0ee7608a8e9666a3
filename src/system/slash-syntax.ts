import { COMMAND_ALIASES } from '../protocol/screen-commands.ts';

/** A path such as `/etc/hosts is wrong` is not a command. */
export function parseSlash(text: string): { name: string; argument: string } | undefined {
  // Spares the first key the compiling of Unicode's classes.
  if (!text.startsWith('/')) return undefined;
  const [start, name] = /^\/([\p{L}\p{M}\p{N}_:+-]+)(?:\s|$)/u.exec(text) ?? [];
  return start && name
    ? { name: COMMAND_ALIASES.get(name) ?? name, argument: text.slice(start.length).trim() }
    : undefined;
}
