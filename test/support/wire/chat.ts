import { argumentsJson, newId, OUTPUT_TOKENS, pieces, textOf, type WireFormat } from './format.ts';

const isSystem = (message) => message.role === 'system' || message.role === 'developer';

/** OpenAI chat completions. */
export const chat: WireFormat = {
  path: /\/chat\/completions$/,

  read: (body) => ({
    system: body.messages
      .filter(isSystem)
      .map((message) => textOf(message.content))
      .join('\n'),
    tools: (body.tools ?? []).map((tool) => tool.function?.name),
    messages: body.messages
      .filter((message) => !isSystem(message))
      .map((message) => ({
        role: message.role,
        text: textOf(message.content),
        calls: (message.tool_calls ?? []).map((call) => call.function.name),
      })),
  }),

  async write(answer, send, model) {
    const base = { id: newId('chatcmpl'), object: 'chat.completion.chunk', created: 1, model };
    const delta = (fields, finish_reason: string | null = null) =>
      send({ ...base, choices: [{ index: 0, delta: fields, finish_reason }] });
    const tool_calls = answer.calls.map(({ name, args }, index) => ({
      index,
      id: newId('call'),
      type: 'function',
      function: { name, arguments: argumentsJson(args) },
    }));
    const finish_reason = tool_calls.length ? 'tool_calls' : 'stop';
    const usage = {
      prompt_tokens: answer.inputTokens,
      completion_tokens: OUTPUT_TOKENS,
      total_tokens: answer.inputTokens + OUTPUT_TOKENS,
    };

    delta({ role: 'assistant', content: '' });
    for await (const reasoning_content of pieces(answer.reasoning, answer)) delta({ reasoning_content });
    for await (const content of pieces(answer.text, answer)) delta({ content });
    for (const call of tool_calls) delta({ tool_calls: [call] });
    delta({}, finish_reason);
    send({ ...base, choices: [], usage });
    send('[DONE]');

    const message = {
      role: 'assistant',
      content: answer.text,
      ...(answer.reasoning && { reasoning_content: answer.reasoning }),
      ...(tool_calls.length && { tool_calls }),
    };
    return { ...base, object: 'chat.completion', usage, choices: [{ index: 0, finish_reason, message }] };
  },
};
