import { describe, expect, onTestFinished, test } from 'vitest';
import { ContextOverflowError } from '../../src/system/errors.ts';
import { startModel } from '../support/model-server.ts';
import {
  assistant,
  call,
  delta,
  finish,
  fragment,
  modelAt,
  respond,
  result,
  scripted,
  stream,
  user,
} from './harness.ts';

const OK = { text: 'ok' };
const TWO_CALLS = [
  user('hi'),
  assistant('Both.', [call('call_first'), call('call_second')]),
  result('call_first', 'A'),
  result('call_second', 'B'),
];

/** A server that refuses, in these words, each request for which `objects` returns some. */
async function strict(objects, endpoint = {}, status = 400) {
  const server = await startModel(({ raw }) => {
    const objection = objects(raw);
    return objection ? (objection.raw ? objection : { status, text: objection }) : OK;
  });
  onTestFinished(server.stop);
  const warnings = [];
  const { ask } = modelAt(`${server.url}/v1`, endpoint);
  return {
    server,
    warnings,
    last: () => server.requests.at(-1).raw,
    ask: (items, request) => ask(items, { onWarning: (text) => warnings.push(text), ...request }),
  };
}
const callsIn = ({ messages }) => messages.flatMap((message) => message.tool_calls ?? []);

test.each([
  [
    'stream_options',
    respond(422, {
      message: {
        detail: [{ loc: ['body', 'stream_options'], msg: 'Extra inputs are not permitted', input: 'image' }],
      },
    }),
    0,
  ],
  ['temperature', "Unsupported value: 'temperature' does not support 0.2 with this model.", 1],
  ['top_p', "Unsupported parameter: 'top_p'", 1],
  ['reasoning_effort', '"scripted" does not support thinking', 1],
  [
    'max_tokens',
    "Unsupported parameter: 'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead.",
    0,
  ],
])('a refused %s goes, and nothing else', async (field, objection, warned) => {
  const settings = { temperature: 0.2, topP: 0.9, reasoningEffort: 'low', maxOutputTokens: 4000 };
  const { ask, server, last, warnings } = await strict((body) => field in body && objection, settings);
  await ask();
  await ask();
  const { [field]: refused, ...rest } = server.requests[0].raw;
  expect(last()).toEqual(field === 'max_tokens' ? { ...rest, max_completion_tokens: refused } : rest);
  expect([server.requests.length, warnings.length]).toEqual([3, warned]);
});

describe('the output limit', () => {
  test.each([
    [
      402,
      'This request requires more credits, or fewer max_tokens. You requested up to 65536 tokens, but can only afford 30104.',
      30_104,
    ],
    [400, 'max_tokens: 64000 > 8192, which is the maximum allowed number of output tokens', 8192],
    [400, 'max_tokens is too large: 64000. This model supports at most 16384 completion tokens', 16_384],
    [422, '`inputs` tokens + `max_new_tokens` must be <= 32000. Given: 4000 `inputs` tokens', 14_000],
    [400, 'Invalid max_tokens value, the valid range of max_tokens is [1, 8192]', 8192],
    [400, '`max_tokens` must be less than or equal to `32768`', 32_768],
    [
      400,
      "This model's maximum context length is 32000 tokens. However, you requested 68000 tokens (4000 in the messages, 64000 in the completion).",
      14_000,
    ],
  ])('is lowered on HTTP %i %s', async (status, text, limit) => {
    const { ask, last, warnings } = await strict(
      (body) => body.max_tokens > limit && text,
      { maxOutputTokens: 64_000 },
      status,
    );
    await ask();
    expect(last().max_tokens).toBe(limit);
    expect(warnings).toEqual([expect.stringContaining('max_output_tokens')]);
  });

  test.each([
    [402, 'You requested up to 65536 tokens, but can only afford 12.', /out of credit/],
    [
      400,
      'maximum context length is 32000 tokens. However, you requested 35000 tokens (31000 in the messages',
      ContextOverflowError,
    ],
  ])('is not lowered to nothing on HTTP %i', async (status, text, error) => {
    await expect((await strict(() => text, {}, status)).ask()).rejects.toThrow(error);
  });
});

describe('reasoning', () => {
  async function afterThought(field, objects) {
    const thought = stream(delta({ [field]: 'Hm.' }), fragment(0, 'a', 'read', '{}'), finish());
    const rig = await strict((body) =>
      body.messages.length === 2
        ? thought
        : objects(body.messages.filter(({ role }) => role === 'assistant')),
    );
    const { calls, replay } = await rig.ask();
    await rig.ask([
      user('hi'),
      assistant('From another model.'),
      user('so'),
      assistant('', calls, { replay }),
    ]);
    return rig.last().messages.filter(({ role }) => role === 'assistant');
  }

  test.each(['reasoning_content', 'reasoning'])(
    'that came as %s is on every message once the server asks',
    async (field) => {
      const text = 'The `reasoning_content` in the thinking mode must be passed back to the API.';
      const sent = await afterThought(
        field,
        (steps) => steps.some((step) => step.reasoning_content === undefined) && text,
      );
      expect(sent.map((step) => step.reasoning_content)).toEqual(['', 'Hm.']);
    },
  );

  test.each(['reasoning_content', 'reasoning'])('is left out where %s is refused', async (field) => {
    const sent = await afterThought(
      field,
      (steps) => steps.some((step) => field in step) && `property '${field}' is unsupported`,
    );
    expect(JSON.stringify(sent)).not.toContain('Hm.');
  });

  test('that the released version stored still goes back', async () => {
    const { ask, sent, server } = await scripted([OK]);
    const replay = {
      endpoint: `openai-compatible ${new URL(server.url).host} scripted`,
      parts: [{ type: 'reasoning', text: 'Hm.' }],
    };
    await ask([assistant('', [call('a')], { replay })]);
    expect(sent()[1].reasoning_content).toBe('Hm.');
  });

  test('that was signed before the refused block is kept', async () => {
    const step = { reasoning: 'Hm.', text: 'So.' };
    const refusal = { status: 400, text: 'messages.3.content.0: Invalid `signature` in `thinking` block' };
    const { ask, sent } = await scripted([step, refusal, OK], {
      provider: 'anthropic',
      model: 'claude-sonnet-4-6',
    });
    const { replay } = await ask();
    await ask(
      ['first', 'second']
        .flatMap((id) => [user('hi'), assistant('So.', [], { id, replay })])
        .concat(user('and?')),
    );
    expect(sent().map(({ content }) => content[0].type)).toEqual([
      'text',
      'thinking',
      'text',
      'text',
      'text',
    ]);
  });
});

describe('call ids', () => {
  test.each([
    'Tool call id was call_first but must be a-z, A-Z, 0-9, with a length of 9.',
    'Jinja Exception: Tool call IDs should be alphanumeric strings with length 9!',
  ])('take the form in "%s"', async (text) => {
    const { ask, last } = await strict(
      (body) => callsIn(body).some(({ id }) => !/^[a-z\d]{9}$/i.test(id)) && text,
      {},
      500,
    );
    await ask(TWO_CALLS);
    const ids = callsIn(last()).map(({ id }) => id);
    expect(new Set(ids).size).toBe(2);
    expect(last().messages.flatMap((message) => message.tool_call_id ?? [])).toEqual(ids);
  });

  test('go back as the server wrote them', async () => {
    const { ask, sent } = await scripted([stream(fragment(0, 'functions.read:0', 'read', '{}'), finish())]);
    const { calls, replay } = await ask();
    await ask([assistant('', calls, { replay }), result(calls[0].id, 'A')]);
    expect([sent()[1].tool_calls[0].id, sent()[2].tool_call_id]).toEqual([
      'functions.read:0',
      'functions.read:0',
    ]);
  });

  test("from another model take Kimi's form", async () => {
    const { ask, last } = await strict(() => false, { model: 'moonshotai/Kimi-K2-Instruct' });
    await ask(TWO_CALLS);
    expect(callsIn(last()).map(({ id }) => id)).toEqual(['functions.read:0', 'functions.read:1']);
  });
});

test("another model's calls get a stand-in signature once Gemini asks", async () => {
  const text = 'Function call is missing a thought_signature in functionCall parts.';
  const { ask, last } = await strict((body) => !callsIn(body)[0].extra_content && text);
  await ask(TWO_CALLS);
  expect(callsIn(last())[0].extra_content.google.thought_signature).toBe('skip_thought_signature_validator');
});

describe('a template', () => {
  test('that takes one call at a time gets a step for each', async () => {
    const text = 'Jinja Exception: This model only supports single tool-calls at once!';
    const { ask, last } = await strict(
      ({ messages }) => messages.some((each) => each.tool_calls?.length > 1) && text,
      {},
      500,
    );
    await ask(TWO_CALLS);
    expect(
      last()
        .messages.slice(2)
        .map((each) => [each.content, each.tool_call_id ?? each.tool_calls[0].id]),
    ).toEqual([
      ['Both.', 'call_first'],
      ['A', 'call_first'],
      [null, 'call_second'],
      ['B', 'call_second'],
    ]);
  });

  test('that knows only two roles gets earlier calls as text', async () => {
    const isOutOfTurn = ({ role }, index) => index > 0 && role !== (index % 2 ? 'user' : 'assistant');
    const { ask, last, warnings } = await strict(
      ({ messages }) => messages.some(isOutOfTurn) && 'Conversation roles must alternate',
      {},
      500,
    );
    await ask(TWO_CALLS);
    expect(last().messages.at(-1).content).toBe('<result>\nB\n</result>');
    expect(warnings).toEqual([expect.stringContaining('takes no tool calls')]);
  });
});

describe('images', () => {
  const history = (...names) => [
    user('hi'),
    ...names.flatMap((name) => [
      assistant('', [call(name)]),
      result(name, '', { title: `${name}.png`, images: [{ mediaType: 'image/png', base64: name }] }),
    ]),
  ];
  const imagesIn = (body) => [...JSON.stringify(body).matchAll(/base64,(\w+)/g)].map(([, name]) => name);

  test('only those at fault are left out, and named', async () => {
    const { ask, last, warnings } = await strict(
      (body) => imagesIn(body).some((name) => name.startsWith('BAD')) && 'Could not process image',
    );
    await ask(history('one', 'BAD1', 'two', 'three', 'BAD2'));
    expect(imagesIn(last())).toEqual(['one', 'two', 'three']);
    expect(JSON.stringify(last())).not.toContain('does not take images');
    expect(warnings).toEqual([expect.stringMatching(/BAD1\.png, BAD2\.png.*Could not process/)]);
  });

  test('the oldest go when there are too many', async () => {
    const { ask, last } = await strict(
      (body) => imagesIn(body).length > 2 && 'Too many images in the request',
    );
    await ask(history('one', 'two', 'three', 'four'));
    expect(imagesIn(last())).toEqual(['three', 'four']);
  });

  test('all go for a model that takes only text', async () => {
    const { ask, server } = await strict(
      (body) => imagesIn(body).length > 0 && 'messages[4].content must be a string',
    );
    await ask(history('one'));
    await ask(history('one', 'two'));
    expect(server.requests).toHaveLength(3);
  });
});

describe('a tool whose schema is refused', () => {
  const tools = ['read', 'mcp__a__one', 'mcp__a__odd', 'mcp__b__two'].map((name) => ({
    name,
    description: '',
    inputSchema: { type: 'object' },
  }));
  const namesIn = (body) => body.tools.map((tool) => tool.function.name);

  test.each([
    'tools.2.custom.input_schema: input_schema does not support oneOf at the top level',
    "Invalid schema for function 'mcp__a__odd': in context ('properties', 'temperature'), array schema missing items.",
    "JSON schema conversion failed: Pattern must start with '^' and end with '$'",
    'json: cannot unmarshal bool into Go struct field ToolFunctionParameters.tools.function.parameters.required',
  ])('is alone left out on "%s"', async (text) => {
    const { ask, last, warnings } = await strict((body) => namesIn(body).includes('mcp__a__odd') && text);
    await ask(undefined, { tools });
    expect(namesIn(last())).toEqual(['read', 'mcp__a__one', 'mcp__b__two']);
    expect(warnings).toEqual([expect.stringContaining('Left out the tool mcp__a__odd,')]);
  });

  test("is never one of baton's own", async () => {
    const { ask, warnings } = await strict((body) => body.tools && 'tools[0].type: unknown variant');
    await expect(ask(undefined, { tools: tools.slice(0, 1) })).rejects.toThrow('unknown variant');
    expect(warnings).toEqual([]);
  });

  test('is not taken to be the only MCP tool, untried', async () => {
    const { ask, warnings } = await strict((body) => namesIn(body).includes('read') && 'Bad schema');
    await expect(ask(undefined, { tools: tools.slice(0, 2) })).rejects.toThrow('Bad schema');
    expect(warnings).toEqual([]);
  });

  test('is not one that the model called wrongly', async () => {
    const text = "tool call validation failed: parameters for tool 'mcp__a__odd' did not match schema";
    const { ask, server } = await scripted([{ status: 400, text }, OK]);
    await ask(undefined, { tools });
    expect(namesIn(server.requests[1].raw)).toHaveLength(4);
  });
});

test('Claude behind a chat server gets cache marks, unless they are refused', async () => {
  let takesMarks = true;
  const marked = (body) =>
    body.messages.filter((message) => JSON.stringify(message).includes('cache_control'));
  const { ask, last } = await strict(
    (body) => !takesMarks && marked(body).length > 0 && 'cache_control: Extra inputs',
    { model: 'anthropic/claude-sonnet-4.6' },
  );
  await ask(TWO_CALLS);
  expect(marked(last()).map(({ content }) => content)).toEqual(
    ['Be brief.', 'hi', 'B'].map((text) => [{ type: 'text', text, cache_control: { type: 'ephemeral' } }]),
  );
  takesMarks = false;
  await ask(TWO_CALLS);
  expect(marked(last())).toEqual([]);
});
