import { messageOf, UserError } from '../system/errors.ts';
import { oneLine } from '../system/text.ts';

export interface FrontMatter {
  /** Every scalar is text, as it was written. An empty one is left out. */
  fields: Record<string, unknown>;
  body: string;
}

const OPENING = /^---[ \t]*\n/;
const CLOSING = /^---[ \t]*$/m;
/** A value that is meant as text: it starts like text, or goes on after its first `[…]`. */
const PLAIN_VALUE = /^([\w-]+):[ \t]+((?:[^\s"'[{|>]|\[[^\]\n"']*\][ \t]*[^\s#]).*)$/gm;

/** Splits Markdown into its YAML header, if it has one, and the rest. Rejects with a `UserError`. */
export async function parseFrontMatter(source: string): Promise<FrontMatter> {
  const text = source.replace(/^\uFEFF/, '').replace(/\r\n?/g, '\n');
  if (!OPENING.test(text)) return { fields: {}, body: text.trim() };
  const rest = text.replace(OPENING, '');
  const closing = CLOSING.exec(rest);
  if (!closing) throw new UserError('its front matter never ends. Close it with a line of ---');

  const values = (await parseHeader(rest.slice(0, closing.index))) || {};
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
    yaml.parse(text, { schema: 'failsafe', prettyErrors: false, logLevel: 'error' });
  try {
    return parse(header);
  } catch (error) {
    try {
      // Files written for other agents often have an unquoted colon in a description, or a hint like `[a] [b]`.
      return parse(header.replace(PLAIN_VALUE, (_, key, value) => `${key}: ${JSON.stringify(value)}`));
    } catch {
      throw new UserError(`its front matter is not valid YAML. ${oneLine(messageOf(error), 200)}`);
    }
  }
}
