import { expect, test } from 'vitest';
import { z } from 'zod';
import { defineTool } from '../../src/tools/define-tool.ts';
import { remoteTools } from '../../src/extensions/mcp/tool.ts';
import { unquote } from '../../src/tools/unquote.ts';

const number = { type: 'number' };

test.each([
  [{ type: 'integer' }, '40', 40],
  [{ type: 'integer' }, '4.5', '4.5'],
  [{ type: 'integer' }, '12345678901234567890', '12345678901234567890'],
  [number, '', ''],
  [number, 'None', undefined],
  [{ type: ['number', 'null'] }, 'null', null],
  [{ type: 'boolean' }, 'False', false],
  [{ enum: [1, 2] }, '2', 2],
  [{ type: 'array', items: number }, '["1", 2]', [1, 2]],
  [{ type: 'object', additionalProperties: number }, '{"a": "1"}', { a: 1 }],
  [{ anyOf: [number, { type: 'null' }] }, '1', 1],
  [{ anyOf: [number, { type: 'string' }] }, '1', '1'],
  [{ type: 'string' }, '{"a": 1}', '{"a": 1}'],
  [{ type: 'string' }, 'null', 'null'],
  [{}, 'true', 'true'],
])('for %j, %j is read as %j', (schema, given, read) => {
  expect(unquote({ x: given }, { type: 'object', properties: { x: schema } })).toEqual({ x: read });
});

test('a built-in tool gets nested values', () => {
  const tool = defineTool({
    name: 'steps',
    description: '',
    schema: z.object({ steps: z.array(z.object({ text: z.string(), done: z.boolean() })) }),
    effect: 'read',
    run: async () => ({ output: '' }),
    title: ({ steps }) => JSON.stringify(steps),
  });
  expect(tool.prepare({ steps: '[{"text": "1", "done": "true"}]' }, '/').title).toBe(
    '[{"text":"1","done":true}]',
  );
});

test('an MCP server gets the types that it asked for', async () => {
  const inputSchema = {
    properties: { n: { $ref: '#/$defs/n' }, id: { type: 'string' } },
    $defs: { n: number },
  };
  const [tool] = remoteTools('shop', [{ name: 'echo', inputSchema }], async (_, args) => ({
    content: [{ type: 'text', text: JSON.stringify(args) }],
  }));
  expect((await tool.prepare({ n: '1', id: '2' }, '/').run({})).output).toBe('{"n":1,"id":"2"}');
});
