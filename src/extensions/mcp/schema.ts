import { unescape } from 'node:querystring';
import { isDeepStrictEqual } from 'node:util';
import { z } from 'zod';
import type { Tool } from '../../protocol/tool.ts';

/** Past either, a value is described by its type alone. References can make a small schema vast. */
const MAX_DEPTH = 24;
const MAX_NODES = 2000;

const TYPES = new Set(['string', 'number', 'integer', 'boolean', 'array', 'object', 'null']);
/** llama.cpp turns these into a grammar, which fails on most patterns and on long repetitions. */
const SAID_IN_WORDS = ['pattern', 'minLength', 'maxLength', 'minItems', 'maxItems'];

const lenient = <Type extends z.ZodType>(type: Type): z.ZodCatch<z.ZodOptional<Type>> =>
  type.optional().catch(undefined);
const table = z.record(z.string(), z.unknown());
const list = z.array(z.unknown());

/** Keywords that every provider takes as they are. One with a value of the wrong kind is dropped. */
const plainSchema = z.object({
  description: lenient(z.string()),
  enum: lenient(list.min(1)),
  default: z.unknown().optional(),
  format: lenient(z.string()),
  minimum: lenient(z.number()),
  maximum: lenient(z.number()),
  exclusiveMinimum: lenient(z.number()),
  exclusiveMaximum: lenient(z.number()),
});

interface Tidy extends z.infer<typeof plainSchema> {
  type?: string | string[];
  properties?: Record<string, Tidy>;
  required?: string[];
  additionalProperties?: Tidy | false;
  items?: Tidy;
  anyOf?: Tidy[];
}

/**
 * Rewrites a server's schema in the part of JSON Schema that every provider takes, since one that is refused fails
 * the whole request. The result may allow more than the original, against which the server still checks each call.
 */
export function tidySchema(root: unknown): Tool['inputSchema'] {
  let nodes = 0;

  /** `within` holds the schemas that enclose this one. */
  function tidy(raw: unknown, within: unknown[]): Tidy {
    const node = table.safeParse(raw).data ?? {};
    const type = typeOf(node);
    if (within.includes(raw) || within.length > MAX_DEPTH || ++nodes > MAX_NODES) return completed({ type });
    const inner = (each: unknown): Tidy => tidy(each, [...within, raw]);
    const items = [node.prefixItems, node.items].flat().filter(isTable).map(inner);
    const branches = listOf(node.anyOf ?? node.oneOf).map(inner);
    const own: Tidy = {
      type,
      ...plainOf(node),
      ...membersOf(node, inner),
      items: items.length > 0 ? either(items) : undefined,
      anyOf: branches.length > 0 ? branches : undefined,
    };
    const bases = [
      ...(typeof node.$ref === 'string' ? [resolve(root, node.$ref)] : []),
      ...listOf(node.allOf),
    ];
    return completed(bases.map(inner).reduce(both, defined(own)));
  }

  const { description, properties = {}, required, additionalProperties } = foldBranches(tidy(root, []));
  return defined({
    type: 'object',
    description,
    properties,
    required,
    additionalProperties,
  }) as Tool['inputSchema'];
}

function typeOf({ type, nullable, properties, items }: Record<string, unknown>): Tidy['type'] {
  const given = [type ?? (properties ? 'object' : items ? 'array' : [])].flat();
  const names = given.map((each) => (typeof each === 'string' ? each.toLowerCase() : ''));
  if (names.length === 0 || !names.every((each) => TYPES.has(each))) return undefined;
  const types = [...new Set(nullable === true ? [...names, 'null'] : names)];
  return types.length > 1 ? types : types[0];
}

function plainOf(node: Record<string, unknown>): Tidy {
  const plain = plainSchema.parse('const' in node ? { ...node, enum: [node.const] } : node);
  const rules = SAID_IN_WORDS.flatMap((keyword) => {
    const value = node[keyword];
    return typeof value === 'string' || typeof value === 'number' ? `${keyword}: ${value}` : [];
  });
  if (rules.length === 0) return plain;
  return { ...plain, description: `${plain.description ?? ''} (${rules.join(', ')})`.trim() };
}

function membersOf(node: Record<string, unknown>, tidy: (raw: unknown) => Tidy): Tidy {
  const entries = Object.entries(table.safeParse(node.properties).data ?? {}).filter(
    ([, each]) => each !== false,
  );
  // Draft 3 marked the property itself.
  const marked = entries.filter(([, each]) => isTable(each) && each.required === true).map(([name]) => name);
  const required = [
    ...new Set([...listOf(node.required).filter((each) => typeof each === 'string'), ...marked]),
  ];
  const properties = Object.fromEntries(entries.map(([name, each]) => [name, tidy(each)]));
  for (const name of required) if (!Object.hasOwn(properties, name)) properties[name] = {};
  const others = node.patternProperties ? true : node.additionalProperties;
  return {
    properties: Object.keys(properties).length > 0 ? properties : undefined,
    required: required.length > 0 ? required : undefined,
    additionalProperties: others === undefined || others === false ? others : tidy(others),
  };
}

/** No provider takes a choice at the root. Its branches become one object, which requires what they all do. */
function foldBranches({ anyOf, ...shared }: Tidy): Tidy {
  const branches = anyOf?.map(foldBranches).filter(({ type = 'object' }) => type.includes('object')) ?? [];
  if (branches.length === 0) return shared;
  const names = new Set(branches.flatMap(({ properties = {} }) => Object.keys(properties)));
  const properties = [...names].map((name) => {
    const forms = branches.map((branch) => branch.properties?.[name] ?? {});
    return [name, either(forms.filter((form) => Object.keys(form).length > 0))];
  });
  const required = [...names].filter((name) => branches.every((branch) => branch.required?.includes(name)));
  return both(shared, { properties: Object.fromEntries(properties), required });
}

/** What fits both. Where they disagree, the first wins. */
function both(first: Tidy, second: Tidy): Tidy {
  const properties = new Map(Object.entries(first.properties ?? {}));
  for (const [name, each] of Object.entries(second.properties ?? {})) {
    properties.set(name, both(properties.get(name) ?? {}, each));
  }
  const required = [...new Set([...(first.required ?? []), ...(second.required ?? [])])];
  return defined({
    ...second,
    ...first,
    items: first.items && second.items ? both(first.items, second.items) : (first.items ?? second.items),
    properties: properties.size > 0 ? Object.fromEntries(properties) : undefined,
    required: required.length > 0 ? required : undefined,
  });
}

function either(forms: Tidy[]): Tidy {
  const distinct = forms.filter(
    (form, at) => forms.findIndex((each) => isDeepStrictEqual(each, form)) === at,
  );
  const [first = {}] = distinct;
  if (distinct.length <= 1) return first;
  // Ollama shows the model little of an `anyOf`, and this is how branches are usually told apart.
  if (distinct.every((form) => form.enum && form.type === first.type)) {
    return { ...first, enum: [...new Set(distinct.flatMap((form) => form.enum))] };
  }
  return { anyOf: distinct };
}

/** OpenAI refuses an array without `items`. */
function completed(schema: Tidy): Tidy {
  return defined(schema.type?.includes('array') ? { ...schema, items: schema.items ?? {} } : schema);
}

/** Only references into the schema itself are followed. */
function resolve(root: unknown, reference: string): unknown {
  const [document, ...steps] = reference.split('/');
  if (document !== '#') return undefined;
  return steps
    .map((step) => unescape(step).replaceAll('~1', '/').replaceAll('~0', '~'))
    .reduce((node, step) => (typeof node === 'object' && node ? Reflect.get(node, step) : undefined), root);
}

function defined(schema: Tidy): Tidy {
  return Object.fromEntries(Object.entries(schema).filter(([, value]) => value !== undefined));
}

function listOf(value: unknown): unknown[] {
  return Array.isArray(value) ? value : [];
}

function isTable(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}
