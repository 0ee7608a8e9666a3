import type { Document } from 'yaml';
import { messageOf, UsageError } from '../system/errors.ts';
import { oneLine } from '../system/text.ts';
import { readText } from '../system/read-text.ts';
import { type Config, parseConfig } from './schema.ts';

type Yaml = typeof import('./yaml.ts');

export const MAX_CONFIG_BYTES = 256 * 1024;

/** The settings in a `config.yaml`; none if there is no such file. */
export async function readConfigFile(path: string): Promise<Config> {
  const text = await readConfigText(path);
  return text === undefined ? {} : parseConfigText(text, path);
}

export async function readConfigText(path: string): Promise<string | undefined> {
  const file = await readText(path, MAX_CONFIG_BYTES);
  if (!file) return undefined;
  if (file.cut)
    throw new UsageError(`${path} is over the limit of ${MAX_CONFIG_BYTES / 1024} KB. Shorten it.`);
  if (file.text.includes('\0')) throw new UsageError(`${path} is not UTF-8 text. Save it as UTF-8.`);
  return file.text;
}

export async function parseConfigText(text: string, path: string): Promise<Config> {
  const yaml = await import('./yaml.ts');
  const lineCounter = new yaml.LineCounter();
  const at = (offset: number): string => `${path}:${Math.max(1, lineCounter.linePos(offset).line)}`;
  // Pretty errors quote the line, which may hold a key.
  const document = yaml.parseDocument(text.replace(/\r\n?/g, '\n'), {
    lineCounter,
    prettyErrors: false,
  });
  const [error] = document.errors;
  if (error)
    throw new UsageError(`${at(error.pos[0])}: this is not valid YAML. ${oneLine(error.message, 200)}.`);

  const values = valuesOf(yaml, document, path);
  if (values === null) return {};
  if (!yaml.isMap(document.contents)) {
    const offset = document.contents?.range[0] ?? 0;
    throw new UsageError(`${at(offset)}: write one "key: value" to a line, such as "model: qwen3-coder".`);
  }
  return parseConfig(values, (keys) => `${at(offsetOf(yaml, document, keys))}: ${keys.join('.')}`);
}

/** An empty value counts as unset, and a number stays as it was written: `model: 4.10` is a name. */
function valuesOf(yaml: Yaml, document: Document, path: string): unknown {
  try {
    yaml.visit(document, {
      Pair: (_, { value }) =>
        yaml.isScalar(value) && String(value.value ?? '').trim() === '' ? yaml.visit.REMOVE : undefined,
      Scalar(_, scalar) {
        if (typeof scalar.value === 'number') scalar.value = scalar.source;
      },
    });
    return document.toJS();
  } catch (error) {
    throw new UsageError(`${path}: this is not valid YAML. ${oneLine(messageOf(error), 200)}.`);
  }
}

/** Where the key at the end of a path is written, or else its nearest parent. */
function offsetOf(yaml: Yaml, document: Document, keys: PropertyKey[]): number {
  if (keys.length === 0) return 0;
  const parent = document.getIn(keys.slice(0, -1), true);
  const node = yaml.isMap(parent)
    ? parent.items.find((pair) => String(pair.key) === keys.at(-1))?.key
    : document.getIn(keys, true);
  return yaml.isNode(node) && node.range ? node.range[0] : offsetOf(yaml, document, keys.slice(0, -1));
}
