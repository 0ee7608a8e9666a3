import { createReadStream } from 'node:fs';
import { buffer } from 'node:stream/consumers';
import { Ajv, type AnySchema, type ErrorObject, type ValidateFunction } from 'ajv';
import { Ajv2019 } from 'ajv/dist/2019.js';
import { Ajv2020 } from 'ajv/dist/2020.js';
import formats from 'ajv-formats';
import { guessEncoding } from '../../system/code-page.ts';
import { decode } from '../../system/encoding.ts';
import { codeOf, messageOf, UsageError } from '../../system/errors.ts';
import { fieldsOf, isFields, parseJson } from '../../system/fields.ts';
import { inertJson, oneLine } from '../../system/text.ts';

const MAX_BYTES = 256 * 1024;
const MAX_ERRORS = 20;
const JSON_TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"|[\w.+-]+|\S/g;
const ANSWER = 'one JSON value that matches this JSON Schema, and nothing else';

export type CheckedAnswer = { json: string } | { faults: string };

/** What `--output-schema` asks of the last answer. */
export class OutputSchema {
  readonly #validate: ValidateFunction;
  readonly #text: string;

  private constructor(schema: unknown) {
    if (!isFields(schema) && typeof schema !== 'boolean') throw new Error('it must be a JSON object');
    this.#text = JSON.stringify(schema);
    this.#validate = compile(schema);
  }

  static async read(file: string): Promise<OutputSchema> {
    try {
      // A stream, so that a shell's <(…) works too.
      const bytes = await buffer(createReadStream(file, { end: MAX_BYTES }));
      if (bytes.length > MAX_BYTES) throw new Error(`it is over ${MAX_BYTES / 1024} KB`);
      const encoding = await guessEncoding(bytes);
      if (!encoding) throw new Error('it is binary, not text');
      const text = decode(bytes, encoding);
      if (!text.trim()) throw new Error('it is empty');
      return new OutputSchema(JSON.parse(text));
    } catch (error) {
      throw new UsageError(
        `Cannot use ${oneLine(file, 200)}: ${causeOf(error)}. --output-schema takes a JSON Schema in a JSON file.`,
      );
    }
  }

  get request(): string {
    return `When the work is done, your final answer must be ${ANSWER}:\n${this.#text}`;
  }

  correction(faults: string): string {
    return `A program rejected your answer: ${faults}\nAnswer again with ${ANSWER}:\n${this.#text}`;
  }

  check(answer: string): CheckedAnswer {
    let faults: string | undefined;
    for (const text of jsonIn(answer)) {
      const value = parseJson(text);
      if (this.#validate(value)) return { json: printable(text, value) };
      faults ??= this.#validate.errors?.slice(0, MAX_ERRORS).map(describe).join('; ');
    }
    return { faults: faults ?? 'it holds no valid JSON' };
  }
}

function causeOf(error: unknown): string {
  if (codeOf(error) === 'ENOENT') return 'there is no such file';
  if (codeOf(error) === 'EISDIR') return 'it is a folder';
  if (error instanceof SyntaxError && error.message.includes('JSON'))
    return `it is not JSON (${oneLine(error.message, 300)})`;
  return error instanceof RangeError ? 'it is nested too deeply' : oneLine(messageOf(error), 400);
}

function compile(schema: AnySchema): ValidateFunction {
  const draft = String(fieldsOf(schema).$schema);
  const Validator = /draft-0[67]/.test(draft) ? Ajv : draft.includes('2019-09') ? Ajv2019 : Ajv2020;
  const ajv = new Validator({ allErrors: true, strict: false, logger: false, code: { regExp } });
  formats.default(ajv);
  // Unknown keywords are ignored, so a sample answer, or a schema inside an API's wrapper, would let everything pass.
  const keys = Object.keys(schema);
  const unknown = keys.find((key) => !Object.hasOwn(ajv.RULES.keywords, key));
  if (unknown !== undefined && !keys.some((key) => Object.hasOwn(ajv.RULES.all, key)))
    throw new Error(
      `it would accept any answer. Its top level has "${unknown}", and no keyword such as "type"`,
    );
  // The draft is chosen, however its address was spelled. An async validator's promise would pass for a yes.
  const plain =
    typeof schema === 'boolean' ? schema : { ...schema, $schema: undefined, $async: false as const };
  // Left to `compile`, one fault would be listed once for each part of the draft.
  const fault = ajv.validateSchema(plain) ? undefined : ajv.errors?.[0];
  if (!fault) return ajv.compile(plain);
  const hint = fieldsOf(schema).$schema ? '' : '. Without "$schema", it is read as draft 2020-12';
  throw new Error(`${describe(fault)}${hint}`);
}

/** Unicode mode refuses patterns that other languages take, such as `[\w-.]` and `\:`. */
function regExp(pattern: string, flags: string): RegExp {
  try {
    return new RegExp(pattern, flags);
  } catch {
    return new RegExp(pattern);
  }
}
// Ajv requires a name, for when it writes a validator out as source.
regExp.code = 'regExp';

function describe({ instancePath, message, params }: ErrorObject): string {
  return oneLine(`${instancePath || 'the value'} ${message} ${JSON.stringify(params)}`, 300);
}

/** One line. A number that JavaScript would round, such as a 64-bit id, stays as it was written. */
function printable(text: string, value: unknown): string {
  const tokens = text.match(JSON_TOKEN) ?? [];
  if (!tokens.some((token) => Math.abs(Number(token)) > Number.MAX_SAFE_INTEGER)) return inertJson(value);
  return tokens.map((token) => (token.startsWith('"') ? inertJson(parseJson(token)) : token)).join('');
}

/** The whole answer if it is JSON. Otherwise what is fenced, or else bracketed, the last first. */
function jsonIn(answer: string): string[] {
  const fenced = [...answer.matchAll(/```(?:json\w*)?\s(.*?)```/gis)].map(([, text = '']) => text);
  const valid = (texts: string[]): string[] => texts.filter((text) => parseJson(text) !== undefined);
  const places = [[answer.trim()], fenced, bracketed(answer)];
  return (
    places
      .map(valid)
      .find((texts) => texts.length > 0)
      ?.toReversed() ?? []
  );
}

/** Only the outermost: a part of a wrong or unfinished value must not pass for the answer. */
function bracketed(text: string): string[] {
  const found: string[] = [];
  let depth = 0;
  let start = 0;
  let inString = false;
  for (let at = 0; at < text.length; at++) {
    const char = text[at];
    if (inString) {
      if (char === '\\') at++;
      inString = char !== '"';
    } else if (char === '{' || char === '[') {
      if (depth++ === 0) start = at;
    } else if (depth > 0) {
      inString = char === '"';
      if ((char === '}' || char === ']') && --depth === 0) found.push(text.slice(start, at + 1));
    }
  }
  return found;
}
