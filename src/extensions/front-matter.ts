import { messageOf, UserError } from '../system/errors.ts';
import { oneLine } from '../system/text.ts';

export interface FrontMatter {
  /** Every scalar is text, as it was written. An empty one is left out. */
  fields: Record<string, unknown>;
  body: string;
}

const OPENING = /^---[ \t]*\n/;
const CLOSING = /^---[ \t]*$/m;
const ENTRY_START = /^(?=[\w-]+:(?:\s|$))/m;
const ENTRY = /^([\w-]+):(.*)$/s;
const UNCLOSED_LIST = /^\[[^\]]*$/;

/** Splits Markdown into its YAML header, if it has one, and the rest. Rejects with a `UserError`. */
export async function parseFrontMatter(source: string): Promise<FrontMatter> {
  const text = source.trimStart().replace(/\r\n?/g, '\n');
  if (!OPENING.test(text)) return { fields: {}, body: text.trim() };
  const rest = text.replace(OPENING, '');
  const closing = CLOSING.exec(rest);
  if (!closing) throw new UserError('its front matter never ends. Close it with a line of ---');

  // Text that was copied from a web page has no-break spaces, which YAML does not take for spaces.
  const values = (await parseHeader(rest.slice(0, closing.index).replaceAll('\u00a0', ' '))) || {};
  if (typeof values !== 'object' || Array.isArray(values)) {
    throw new UserError('its front matter must be one "key: value" to a line');
  }
  return {
    fields: Object.fromEntries(Object.entries(values).filter(([, value]) => value !== '')),
    body: rest.slice(closing.index + closing[0].length).trim(),
  };
}

async function parseHeader(header: string): Promise<unknown> {
  const yaml = await import('../config/yaml.ts');
  const parse = (text: string): unknown =>
    yaml.parse(text, { schema: 'failsafe', uniqueKeys: false, prettyErrors: false, logLevel: 'error' });

  function parseEntry(entry: string): unknown {
    try {
      return parse(entry);
    } catch (error) {
      const [, key, value = ''] = ENTRY.exec(entry) ?? [];
      const text = value.trim();
      if (key && !UNCLOSED_LIST.test(text)) return { [key]: text.replace(/^(["'])(.*)\1$/s, '$2') };
      throw new UserError(`its front matter is not valid YAML. ${oneLine(messageOf(error), 200)}`);
    }
  }

  try {
    return parse(header);
  } catch {
    // Many files have a colon in a description, a hint like `[a] [b]` or a bare `*`. Such a value is meant as text.
    return Object.assign({}, ...header.split(ENTRY_START).map(parseEntry));
  }
}
