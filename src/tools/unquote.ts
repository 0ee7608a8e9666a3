import type { z } from 'zod';

type Schema = z.core.JSONSchema.BaseSchema;

/** How templates written in Python print these. */
const PYTHON = new Map([
  ['True', 'true'],
  ['False', 'false'],
  ['None', 'null'],
]);

/**
 * Some servers turn every argument into a string, which the model cannot correct. Reads such a string as JSON
 * wherever the schema allows no string, and leaves what still does not fit for validation to explain.
 */
export function unquote(value: unknown, schema: Schema): unknown {
  return restore(value, alternatives(schema));
}

function restore(given: unknown, schemas: Schema[]): unknown {
  if (schemas.length === 0) return given;
  const value = typeof given === 'string' ? read(given, schemas) : given;
  if (typeof value !== 'object' || value === null) return value;
  const fitting = schemas.filter((schema) => allows(schema, value));
  if (Array.isArray(value)) {
    const items = fitting.flatMap((schema) => alternatives(schema.items ?? {}));
    return value.map((each) => restore(each, items));
  }
  const entries = Object.entries(value).flatMap(([name, each]) => {
    const own = fitting.flatMap((schema) =>
      alternatives(schema.properties?.[name] ?? schema.additionalProperties),
    );
    const isLeftOut = own.length > 0 && typeof each === 'string' && parse(each) === null;
    if (isLeftOut && !own.some((schema) => allows(schema, each) || allows(schema, null))) return [];
    return [[name, restore(each, own)]];
  });
  return Object.fromEntries(entries);
}

function read(text: string, schemas: Schema[]): unknown {
  if (schemas.some((schema) => allows(schema, text))) return text;
  const value = parse(text);
  return value !== undefined && schemas.some((schema) => allows(schema, value)) ? value : text;
}

function parse(text: string): unknown {
  try {
    const value: unknown = JSON.parse(PYTHON.get(text.trim()) ?? text);
    // A long id would be rounded to another id.
    return typeof value === 'number' && Math.abs(value) > Number.MAX_SAFE_INTEGER ? undefined : value;
  } catch {
    return undefined;
  }
}

/** The schemas of which a value must fit one. */
function alternatives(schema: Schema['items']): Schema[] {
  if (typeof schema !== 'object') return [];
  if (Array.isArray(schema)) return schema.flatMap(alternatives);
  const { anyOf, oneOf, ...shared } = schema;
  const branches = (anyOf ?? oneOf)?.flatMap(alternatives);
  return (
    branches?.map((each) => ({
      ...shared,
      ...each,
      properties: { ...shared.properties, ...each.properties },
    })) ?? [schema]
  );
}

/** Judges the type alone, unless the schema lists its values. */
function allows(schema: Schema, value: unknown): boolean {
  if (schema.enum) return schema.enum.some((each) => each === value);
  if (!schema.type) return true;
  const types: string[] = [schema.type].flat();
  if (value === null) return types.includes('null');
  if (Number.isInteger(value) && types.includes('integer')) return true;
  return types.includes(Array.isArray(value) ? 'array' : typeof value);
}
