import fc from 'fast-check';
import { expect, test } from 'vitest';
import { tidySchema } from '../../../src/extensions/mcp/schema.ts';

const string = { type: 'string' };
const number = { type: 'number' };

test.each([
  [true, {}],
  [false, undefined],
  [{ type: 'array' }, { type: 'array', items: {} }],
  [
    { type: 'array', items: true },
    { type: 'array', items: {} },
  ],
  [{ items: [string, number] }, { type: 'array', items: { anyOf: [string, number] } }],
  [
    { ...string, description: 'Id', pattern: '\\d+' },
    { ...string, description: 'Id (pattern: \\d+)' },
  ],
  [{ ...number, exclusiveMinimum: true, description: 3, enum: 'a' }, number],
  [
    { ...string, maxLength: 2000 },
    { ...string, description: '(maxLength: 2000)' },
  ],
  [{ type: 'any' }, {}],
  [{ ...string, nullable: true }, { type: ['string', 'null'] }],
  [{ oneOf: [{ const: 1 }, string] }, { anyOf: [{ enum: [1] }, string] }],
  [
    { allOf: [{ $ref: '#/$defs/a~1b' }], description: 'Mine' },
    { ...string, description: 'Mine' },
  ],
  [{ $ref: 'other.json' }, {}],
  [{ $ref: '#' }, { type: 'object' }],
  [{ type: 'object' }, { type: 'object' }],
])('a property %j becomes %j', (x, tidy) => {
  expect(tidySchema({ properties: { x }, $defs: { 'a/b': string } }).properties.x).toEqual(tidy);
});

test('properties named like keywords stay, and a mark on a property moves to the list', () => {
  const properties = { pattern: string, required: string, constructor: string };
  expect(
    tidySchema({ required: true, properties: { ...properties, id: { ...string, required: true } } }),
  ).toEqual({
    type: 'object',
    properties: { ...properties, id: string },
    required: ['id'],
  });
});

test.each(['anyOf', 'oneOf'])('a root %s becomes one object', (keyword) => {
  const branch = (kind, name) => ({
    properties: { kind: { const: kind }, [name]: string },
    required: ['kind', name],
  });
  expect(
    tidySchema({ properties: { n: number }, [keyword]: [branch('a', 'id'), branch('b', 'url')] }),
  ).toEqual({
    type: 'object',
    properties: { n: number, kind: { enum: ['a', 'b'] }, id: string, url: string },
    required: ['kind'],
  });
});

test('a root allOf requires what each part does', () => {
  const allOf = ['a', 'b'].map((name) => ({ properties: { [name]: string }, required: [name] }));
  expect(tidySchema({ allOf })).toEqual({
    type: 'object',
    properties: { a: string, b: string },
    required: ['a', 'b'],
  });
});

test('references that double at each level stay small', () => {
  const $defs = Array.from({ length: 50 }, (_, at) => {
    const next = { $ref: `#/$defs/${at + 1}` };
    return { properties: { a: next, b: next } };
  });
  expect(JSON.stringify(tidySchema({ $ref: '#/$defs/0', $defs })).length).toBeLessThan(100_000);
});

test('any value for any keyword gives an object schema', () => {
  const keyword = fc.constantFrom(
    'type',
    'properties',
    'items',
    'anyOf',
    'allOf',
    'required',
    '$ref',
    'enum',
  );
  fc.assert(
    fc.property(fc.dictionary(keyword, fc.jsonValue()), (schema) => {
      expect(tidySchema(schema)).toMatchObject({ type: 'object', properties: {} });
    }),
  );
});
