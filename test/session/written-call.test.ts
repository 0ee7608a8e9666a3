import { expect, test } from 'vitest';
import { endsInWrittenCall, isWrittenCall } from '../../src/engine/native/written-call.ts';

const TOOLS = ['read', 'write'];
const ARGS = '{"path": "a.txt"}';
const JSON_CALL = `{"name": "read", "arguments": ${ARGS}}`;
const HERMES = `<tool_call>\n${JSON_CALL}\n</tool_call>`;
const fenced = (text: string, language = '') => `\`\`\`${language}\n${text}\n\`\`\``;

const CALLS = {
  Hermes: HERMES,
  'Qwen3-Coder': '<function=read>\n<parameter=path>\na.txt\n</parameter>\n</function>\n</tool_call>',
  Mistral: `[TOOL_CALLS][${JSON_CALL}]`,
  Devstral: `[TOOL_CALLS]read[ARGS]${ARGS}`,
  'Llama 3': `<|python_tag|>{"name": "read", "parameters": ${ARGS}}`,
  'Llama 4': '[read(path="a.txt")]',
  DeepSeek: `<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>read<｜tool▁sep｜>${ARGS}<｜tool▁call▁end｜>`,
  'DeepSeek 3.2': '<｜DSML｜function_calls>\n<｜DSML｜invoke name="read">\n</｜DSML｜invoke>',
  Kimi: `<|tool_calls_section_begin|><|tool_call_begin|>functions.read:0<|tool_call_argument_begin|>${ARGS}`,
  GLM: '<tool_call>read\n<arg_key>path</arg_key>\n<arg_value>a.txt</arg_value>\n</tool_call>',
  'gpt-oss': `<|channel|>commentary to=functions.read <|constrain|>json<|message|>${ARGS}<|call|>`,
  'Gemma 3': fenced('read(path="a.txt")', 'tool_code'),
  'Gemma 4': '<|tool_call>call:read{path:<|"|>a.txt<|"|>}<tool_call|>',
  Claude: '<function_calls>\n<invoke name="read">\n</invoke>\n</function_calls>',
  JSON: JSON_CALL,
  'JSON lines': `${JSON_CALL}\n${JSON_CALL}`,
  'fenced JSON': fenced(JSON.stringify(JSON.parse(JSON_CALL), null, 2), 'json'),
  'fenced markup': fenced(HERMES, 'xml'),
  OpenAI: `{"tool_calls": [{"type": "function", "function": ${JSON_CALL}}]}`,
};

test.each(Object.entries(CALLS))('a call in the form of %s is recognised', (_, call) => {
  expect(isWrittenCall(call, TOOLS)).toBe(true);
  expect(isWrittenCall(`I will read the file first.\n\n${call}\n`, TOOLS)).toBe(true);
  expect(endsInWrittenCall(`${'Let me think. '.repeat(99)}\n\n${call}`, TOOLS)).toBe(true);
});

test.each(Object.entries(CALLS))('an explanation of the form of %s is an answer', (_, call) => {
  expect(isWrittenCall(`It writes:\n\n${call}\n\nThe server then parses that.`, TOOLS)).toBe(false);
  expect(isWrittenCall(`A call looks like this:\n\n${call}`, TOOLS)).toBe(false);
});

test('markup after a long plan is recognised', () => {
  expect(isWrittenCall(`${'I have a plan. '.repeat(40)}\n${HERMES}`, TOOLS)).toBe(true);
});

test('a call that was never closed is recognised', () => {
  expect(isWrittenCall('<tool_call>\n{"name": "write", "arguments": {"content": "Dear', TOOLS)).toBe(true);
});

test.each([
  '<tool_call> is the tag that Qwen uses.',
  '<function=read> opens a call.',
  `Qwen writes \`${HERMES.replaceAll('\n', '')}\``,
  `The log has:\n> ${HERMES.replaceAll('\n', '')}`,
  fenced(HERMES.replace('read', 'get_weather')),
  '{"name": "get_weather", "arguments": {}}',
  '{"name": "read", "version": "1.0.0"}',
  '{"name": "read", "description": "Reads a file.", "parameters": {}}',
  `${'A long account of the bug. '.repeat(20)}\n${fenced(HERMES)}`,
])('%j is an answer', (text) => {
  expect(isWrittenCall(text, TOOLS)).toBe(false);
});
