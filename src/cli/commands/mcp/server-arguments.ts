import { UsageError } from '../../../system/errors.ts';

export interface AddFlags {
  scope?: string;
  transport?: string;
  env?: string[];
  header?: string[];
}

/** The entry that `baton mcp add` writes, in the shape that Claude Code also reads. */
export function serverFrom(words: string[], flags: AddFlags): object {
  // One --env may be followed by several variables.
  const start = flags.env
    ? Math.max(
        0,
        words.findIndex((word) => !/^\w+=/.test(word)),
      )
    : 0;
  const env = flags.env?.concat(words.slice(0, start));
  const [target = '', ...args] = words.slice(start);
  const isUrl = /^https?:\/\//i.test(target);
  const { transport: type = isUrl ? 'http' : 'stdio', header } = flags;
  if (!target.trim()) throw new UsageError('Give a command or a URL after the name.');
  if (type === 'stdio') {
    if (header) throw new UsageError('--header is for a URL. Give a command its keys with --env.');
    return { type, command: target, args, env: pairs(env, /^(\w+)=(.*)$/s, '--env takes NAME=value.') };
  }
  if (type !== 'http') throw new UsageError('--transport must be stdio or http.');
  if (env) throw new UsageError('--env is for a command. Give a URL its keys with --header.');
  if (args.length > 0 || !(isUrl || target.startsWith('${')))
    throw new UsageError('An http server takes one URL, such as https://example.com/mcp.');
  return { type, url: target, headers: pairs(header, /^([\w-]+):\s*(.+)$/, '--header takes "Name: value".') };
}

function pairs(given: string[] | undefined, form: RegExp, usage: string): Record<string, string> | undefined {
  const entries = given?.map((pair) => {
    const [, name, value = ''] = form.exec(pair) ?? [];
    if (!name) throw new UsageError(usage);
    return [name, value] as const;
  });
  return entries && Object.fromEntries(entries);
}
