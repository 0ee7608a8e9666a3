import type {
  ElicitRequestFormParams,
  ElicitRequestParams,
  ElicitRequestURLParams,
  ElicitResult,
  PrimitiveSchemaDefinition,
} from '@modelcontextprotocol/sdk/types.js';
import { z } from 'zod';
import { UserError } from '../../system/errors.ts';
import { clip, oneLine } from '../../system/text.ts';
import type { Answer, Choice, NewQuestion } from '../../protocol/question.ts';

const MAX_FIELDS = 100;
const MAX_OPTIONS = 1000;
const MAX_MESSAGE = 4000;
const DECLINE: Choice = { id: 'no', label: 'Decline' };

type Ask = (question: NewQuestion) => Promise<Answer>;
type Value = NonNullable<ElicitResult['content']>[string];

interface Field {
  name: string;
  label: string;
  schema: PrimitiveSchemaDefinition;
  required: boolean;
  /** Present if the value is picked, and not typed. */
  options: { value: string | boolean; label: string }[] | undefined;
  value: Value | undefined;
}

/** Puts a server's request for input to the user. Esc cancels it, and with nobody there it is declined. */
export function elicit(server: string, request: ElicitRequestParams, ask: Ask): Promise<ElicitResult> {
  return request.mode === 'url' ? showLink(server, request, ask) : fillForm(server, request, ask);
}

/** baton neither fetches nor opens the address: what is entered there is not for it or the model to see. */
async function showLink(
  server: string,
  { url, message }: ElicitRequestURLParams,
  ask: Ask,
): Promise<ElicitResult> {
  const { protocol, host, href } = new URL(url);
  if (!/^https?:$/.test(protocol)) throw new UserError('baton shows only http and https links.');
  const answer = await ask({
    kind: 'approval',
    title: `The MCP server ${server} asks you to open a page at ${host}`,
    body: `${clip(message, MAX_MESSAGE)}\n${href}`,
    choices: [{ id: 'yes', label: 'I have opened it in my browser' }, DECLINE],
  });
  return isGoingOn(answer) ? { action: 'accept' } : refusalOf(answer);
}

/** Asks for each value that is required and has no default, then shows the whole form to change or send. */
async function fillForm(server: string, request: ElicitRequestFormParams, ask: Ask): Promise<ElicitResult> {
  const fields = fieldsOf(request);
  let asked = 0;
  const put = (lines: (string | undefined)[], choices: Choice[]): Promise<Answer> =>
    ask({
      kind: 'choice',
      followsUp: asked++ > 0,
      title: `The MCP server ${server} asks for input`,
      body: [clip(request.message, MAX_MESSAGE), ...lines].filter(Boolean).join('\n'),
      choices,
    });

  /** Resolves to the last answer: the field is left as it was unless that goes on. */
  async function edit(field: Field): Promise<Answer> {
    const { schema, label, options } = field;
    const heading = schema.description ? `${label}: ${oneLine(schema.description, 500)}` : `${label}:`;
    let entered = field.value;
    for (let problem: string | undefined; ;) {
      const answer = await put([heading, problem], choicesFor(field, entered));
      if (!isGoingOn(answer)) return answer;
      const option = options?.[Number(answer.id)]?.value;
      if (schema.type === 'array' && typeof option === 'string') {
        entered = toggled([entered ?? []].flat().map(String), option);
        continue;
      }
      if (schema.type === 'array') entered ??= [];
      else entered = options ? option : typed(field, answer.text ?? '');
      problem = problemWith(field, entered);
      if (problem) continue;
      field.value = entered;
      return answer;
    }
  }

  const missing = fields.filter(({ value, required }) => required && value === undefined);
  if (missing.length > 0) {
    const detail = missing.map(({ label }) => label).join(', ');
    const answer = await put([], [{ id: 'yes', label: 'Fill it in', detail }, DECLINE]);
    if (!isGoingOn(answer)) return refusalOf(answer);
  }
  for (const field of missing) {
    const answer = await edit(field);
    if (!isGoingOn(answer)) return refusalOf(answer);
  }
  for (;;) {
    const rows = fields.map((field, at) => ({ id: `${at}`, label: field.label, detail: shown(field) }));
    const answer = await put(
      [],
      [{ id: 'yes', label: fields.length > 0 ? 'Send' : 'Accept' }, DECLINE, ...rows],
    );
    if (!isGoingOn(answer)) return refusalOf(answer);
    if (answer.id === 'yes') break;
    const field = fields[Number(answer.id)];
    if (field) await edit(field);
  }
  const content = fields.flatMap(({ name, value }) => (value === undefined ? [] : [[name, value] as const]));
  return { action: 'accept', content: Object.fromEntries(content) };
}

function isGoingOn(answer: Answer): answer is Extract<Answer, { type: 'choice' }> {
  return answer.type === 'choice' && answer.id !== DECLINE.id;
}

function refusalOf({ type }: Answer): ElicitResult {
  return { action: type === 'dismissed' ? 'cancel' : 'decline' };
}

function fieldsOf({ requestedSchema: { properties, required = [] } }: ElicitRequestFormParams): Field[] {
  const fields = Object.entries(properties).map(([name, schema]): Field => {
    const label = oneLine(schema.title || name, 60);
    const field = {
      name,
      label,
      schema,
      required: required.includes(name),
      options: optionsOf(schema),
      value: undefined,
    };
    return problemWith(field, schema.default) ? field : { ...field, value: schema.default };
  });
  if (fields.length > MAX_FIELDS || fields.some(({ options = [] }) => options.length > MAX_OPTIONS))
    throw new UserError(`baton shows forms of up to ${MAX_FIELDS} fields, with ${MAX_OPTIONS} options each.`);
  return fields;
}

function optionsOf(schema: PrimitiveSchemaDefinition): Field['options'] {
  if (schema.type === 'boolean')
    return [true, false].map((value) => ({ value, label: value ? 'Yes' : 'No' }));
  const source = schema.type === 'array' ? schema.items : schema;
  const labels = 'enumNames' in schema ? schema.enumNames : undefined;
  if ('enum' in source)
    return source.enum.map((value, at) => ({ value, label: oneLine(labels?.[at] ?? value) }));
  const titled = 'oneOf' in source ? source.oneOf : 'anyOf' in source ? source.anyOf : undefined;
  return titled?.map((each) => ({ value: each.const, label: oneLine(each.title) }));
}

function choicesFor({ schema, options, required }: Field, entered: Value | undefined): Choice[] {
  if (!options) {
    const placeholder = 'format' in schema ? schema.format : schema.type === 'string' ? 'text' : 'a number';
    return [{ id: 'text', label: 'Type it', input: { placeholder, initial: entered?.toString() } }];
  }
  const chosen: unknown[] = [entered].flat();
  const rows = options.map(({ value, label }, at) => ({
    id: `${at}`,
    label,
    detail: chosen.includes(value) ? 'chosen' : undefined,
  }));
  if (schema.type === 'array') return [{ id: 'done', label: 'Done' }, ...rows];
  return required ? rows : [...rows, { id: 'none', label: 'Leave it empty' }];
}

function toggled(values: string[], value: string): string[] {
  return values.includes(value) ? values.filter((each) => each !== value) : [...values, value];
}

/** What is no number stays text, so that it is refused and offered again as it was typed. */
function typed({ schema }: Field, text: string): Value | undefined {
  if (text.trim() === '') return undefined;
  return schema.type === 'string' || !Number.isFinite(Number(text)) ? text : Number(text);
}

function problemWith({ schema, required }: Field, value: Value | undefined): string | undefined {
  if (value === undefined) return required ? 'It needs a value.' : undefined;
  return z.fromJSONSchema(schema).safeParse(value).error?.issues[0]?.message;
}

function shown({ value, options }: Field): string {
  const labels = [value ?? []]
    .flat()
    .map((each) => options?.find((option) => option.value === each)?.label ?? each);
  return oneLine(labels.join(', '), 200) || '(empty)';
}
