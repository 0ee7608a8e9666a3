import {
  argumentsJson,
  type Message,
  newId,
  OUTPUT_TOKENS,
  pieces,
  textOf,
  type WireFormat,
} from './format.ts';

function toMessages({ role, content }): Message[] {
  const parts = typeof content === 'string' ? [{ type: 'text', text: content }] : content;
  const ofType = (type: string) => parts.filter((part) => part.type === type);
  const results = ofType('tool_result').map((part) => ({
    role: 'tool',
    text: textOf(part.content),
    calls: [],
  }));
  const text = textOf(ofType('text'));
  const calls = ofType('tool_use').map((part) => part.name);
  return text || calls.length ? [...results, { role, text, calls }] : results;
}

/** Anthropic messages, which Claude Code speaks. */
export const anthropic: WireFormat = {
  path: /\/messages$/,

  read: (body) => ({
    system: textOf(body.system),
    tools: (body.tools ?? []).map((tool) => tool.name),
    messages: body.messages.filter((message) => message.role !== 'system').flatMap(toMessages),
  }),

  async write(answer, send, model) {
    const emit = (type: string, fields = {}) => send({ type, ...fields }, type);
    const content: unknown[] = [];
    const usage = { input_tokens: answer.inputTokens, output_tokens: OUTPUT_TOKENS };
    const message = {
      id: newId('msg'),
      type: 'message',
      role: 'assistant',
      model,
      content,
      stop_sequence: null,
      usage,
    };
    const begin = (content_block) => emit('content_block_start', { index: content.length, content_block });
    const add = (delta) => emit('content_block_delta', { index: content.length, delta });
    const finish = (block) => emit('content_block_stop', { index: content.push(block) - 1 });
    emit('message_start', { message: { ...message, stop_reason: null } });

    if (answer.reasoning) {
      const signature = newId('sig');
      begin({ type: 'thinking', thinking: '' });
      for await (const thinking of pieces(answer.reasoning, answer))
        add({ type: 'thinking_delta', thinking });
      add({ type: 'signature_delta', signature });
      finish({ type: 'thinking', thinking: answer.reasoning, signature });
    }
    if (answer.text) {
      begin({ type: 'text', text: '' });
      for await (const text of pieces(answer.text, answer)) add({ type: 'text_delta', text });
      finish({ type: 'text', text: answer.text });
    }
    for (const { name, args } of answer.calls) {
      const block = { type: 'tool_use', id: newId('toolu'), name };
      begin({ ...block, input: {} });
      add({ type: 'input_json_delta', partial_json: argumentsJson(args) });
      finish({ ...block, input: args });
    }

    const stop_reason = answer.calls.length ? 'tool_use' : 'end_turn';
    emit('message_delta', {
      delta: { stop_reason, stop_sequence: null },
      usage: { output_tokens: OUTPUT_TOKENS },
    });
    emit('message_stop');
    return { ...message, stop_reason };
  },
};
