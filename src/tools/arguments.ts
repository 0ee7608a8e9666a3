import { z } from 'zod';
import { UserError } from '../system/errors.ts';
import type { Tool } from '../protocol/tool.ts';

const MAX_PROBLEMS = 8;

/** Rules that validation explains when they are broken, so no request needs to spend tokens on them. */
const UNSTATED = [
  'pattern',
  '$schema',
  'minimum',
  'maximum',
  'exclusiveMinimum',
  'exclusiveMaximum',
  'minLength',
  'maxLength',
  'minItems',
  'maxItems',
  'propertyNames',
];

/** The smallest JSON schema that tells a model what to send. */
export function describeArguments(schema: z.ZodObject): Tool['inputSchema'] {
  const described = z.toJSONSchema(schema, {
    io: 'input',
    override({ jsonSchema }) {
      for (const keyword of UNSTATED) delete jsonSchema[keyword];
    },
  });
  delete described.$schema;
  return described;
}

/** Validates a model's arguments. What it throws tells the model how to call the tool instead. */
export function parseArguments<Schema extends z.ZodObject>(
  tool: string,
  schema: Schema,
  input: unknown,
  keepsNulls = false,
): z.output<Schema> {
  const parsed = schema.safeParse(keepsNulls ? (input ?? {}) : withoutNulls(input ?? {}), {
    error: (issue) => (issue.input === undefined ? 'is required' : undefined),
  });
  if (parsed.success) return parsed.data;

  const problems = parsed.error.issues
    .slice(0, MAX_PROBLEMS)
    .map(({ path, message }) => `- ${z.core.toDotPath(path) || 'arguments'}: ${message}`);
  const usage = `Call it again as ${signature(tool, schema)}.`;
  throw new UserError([`Invalid arguments for ${tool}:`, ...problems, usage].join('\n'));
}

function signature(tool: string, schema: z.ZodObject): string {
  const { properties = {}, required = [] } = describeArguments(schema);
  const names = Object.keys(properties).map((name) => (required.includes(name) ? name : `${name}?`));
  return `${tool} {${names.join(', ')}}`;
}

/** Many models send null for each argument that they mean to leave out, in nested objects too. */
function withoutNulls(value: unknown, depth = 4): unknown {
  if (depth === 0 || typeof value !== 'object' || value === null) return value;
  if (Array.isArray(value)) return value.map((each) => withoutNulls(each, depth - 1));
  const present = Object.entries(value).filter(([, each]) => each !== null);
  return Object.fromEntries(present.map(([key, each]) => [key, withoutNulls(each, depth - 1)]));
}
