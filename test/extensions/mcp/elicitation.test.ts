import { expect, test } from 'vitest';
import { elicit } from '../../../src/extensions/mcp/elicitation.ts';

/** Each step is a choice's label, `>text` to type, or a whole answer. */
async function play(request, ...steps) {
  const asked = [];
  const result = await elicit('lib', { message: 'Who?', ...request }, async (question) => {
    asked.push(question);
    const step = steps.shift();
    if (typeof step !== 'string') return step;
    if (step.startsWith('>')) return { type: 'choice', id: 'text', text: step.slice(1) };
    return { type: 'choice', id: question.choices.find(({ label }) => label === step).id };
  });
  expect(steps).toEqual([]);
  return { result, asked };
}
const form = (properties, required = []) => ({ requestedSchema: { type: 'object', properties, required } });

test('defaults are sent, but not one that breaks its own rule', async () => {
  const properties = {
    name: { type: 'string', default: 'Ada' },
    member: { type: 'boolean', default: false },
    age: { type: 'integer', minimum: 1, default: 0 },
  };
  const { result } = await play(form(properties), 'Send');
  expect(result).toEqual({ action: 'accept', content: { name: 'Ada', member: false } });
});

test.each([
  [{ type: 'integer', minimum: 1 }, ['>', '>x', '>1.5', '>0', '>2'], 2],
  [{ type: 'string', format: 'email' }, ['>ada', '>ada@example.com'], 'ada@example.com'],
  [{ type: 'string', format: 'date' }, ['>2026-13-01', '>2026-12-01'], '2026-12-01'],
  [{ type: 'string', maxLength: 2 }, ['>007', '>07'], '07'],
  [{ type: 'boolean' }, ['No'], false],
  [{ type: 'string', enum: ['a', 'b'], enumNames: ['A', 'B'] }, ['B'], 'b'],
  [{ type: 'string', oneOf: [{ const: 'a', title: 'A' }] }, ['A'], 'a'],
  [
    { type: 'array', minItems: 1, items: { type: 'string', enum: ['a', 'b'] } },
    ['Done', 'a', 'b', 'a', 'Done'],
    ['b'],
  ],
  [{ type: 'array', items: { anyOf: [{ const: 'a', title: 'A' }] } }, ['A', 'Done'], ['a']],
])('a required %j is asked until it is valid', async (schema, steps, value) => {
  const { result } = await play(form({ value: schema }, ['value']), 'Fill it in', ...steps, 'Send');
  expect(result.content).toEqual({ value });
});

test('a value can be changed or emptied before sending, and Esc in a field goes back', async () => {
  const properties = { a: { type: 'string', default: 'x' }, b: { type: 'boolean', default: true } };
  const { result } = await play(
    form(properties),
    'a',
    '>y',
    'a',
    { type: 'dismissed' },
    'b',
    'Leave it empty',
    'Send',
  );
  expect(result.content).toEqual({ a: 'y' });
});

test.each([
  ['Decline', 'decline'],
  [{ type: 'unattended' }, 'decline'],
  [{ type: 'dismissed' }, 'cancel'],
])('%j ends a form or a link with %s', async (step, action) => {
  for (const request of [
    form({}),
    form({ a: { type: 'string' } }, ['a']),
    { mode: 'url', url: 'https://a.test' },
  ])
    expect((await play(request, step)).result).toEqual({ action });
});

test('a link is shown with its real host, and must be a web page', async () => {
  const url = 'https://bank.test@other.test/x';
  const { result, asked } = await play({ mode: 'url', url }, 'I have opened it in my browser');
  expect(result).toEqual({ action: 'accept' });
  expect(asked[0]).toMatchObject({ title: expect.stringMatching(/at other\.test$/), body: `Who?\n${url}` });
  await expect(play({ mode: 'url', url: 'file:///notes' })).rejects.toThrow('only http');
});
