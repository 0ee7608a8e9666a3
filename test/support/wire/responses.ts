import {
  argumentsJson,
  type Message,
  newId,
  OUTPUT_TOKENS,
  pieces,
  textOf,
  type WireFormat,
} from './format.ts';

function toMessages(item): Message[] {
  if (item.type?.endsWith('_output')) return [{ role: 'tool', text: textOf(item.output), calls: [] }];
  if (item.type?.endsWith('_call')) return [{ role: 'assistant', text: '', calls: [item.name] }];
  if (item.role !== 'user' && item.role !== 'assistant') return [];
  return [{ role: item.role, text: textOf(item.content), calls: [] }];
}

/** OpenAI responses, which Codex speaks. */
export const responses: WireFormat = {
  path: /\/responses$/,

  read(body) {
    const input = typeof body.input === 'string' ? [{ role: 'user', content: body.input }] : body.input;
    const system = input.filter((item) => item.role === 'system' || item.role === 'developer');
    return {
      system: [body.instructions, ...system.map((item) => textOf(item.content))].filter(Boolean).join('\n'),
      tools: (body.tools ?? []).map((tool) => tool.name ?? tool.type),
      messages: input.flatMap(toMessages),
    };
  },

  async write(answer, send, model) {
    const emit = (type: string, fields) => send({ type, ...fields }, type);
    const output: unknown[] = [];
    const response = { id: newId('resp'), object: 'response', created_at: 1, model, output };
    const begin = (item) => emit('response.output_item.added', { output_index: output.length, item });
    const finish = (item) => emit('response.output_item.done', { output_index: output.push(item) - 1, item });
    emit('response.created', { response: { ...response, status: 'in_progress' } });

    if (answer.reasoning) {
      const item = { type: 'reasoning', id: newId('rs'), summary: [] };
      const place = { item_id: item.id, output_index: output.length, summary_index: 0 };
      begin(item);
      for await (const delta of pieces(answer.reasoning, answer))
        emit('response.reasoning_summary_text.delta', { ...place, delta });
      finish({
        ...item,
        summary: [{ type: 'summary_text', text: answer.reasoning }],
        encrypted_content: newId('enc'),
      });
    }
    if (answer.text) {
      const item = {
        type: 'message',
        id: newId('msg'),
        role: 'assistant',
        status: 'in_progress',
        content: [],
      };
      const place = { item_id: item.id, output_index: output.length, content_index: 0 };
      begin(item);
      for await (const delta of pieces(answer.text, answer))
        emit('response.output_text.delta', { ...place, delta });
      finish({
        ...item,
        status: 'completed',
        content: [{ type: 'output_text', text: answer.text, annotations: [] }],
      });
    }
    for (const { name, namespace, args } of answer.calls) {
      const item = {
        type: 'function_call',
        id: newId('fc'),
        call_id: newId('call'),
        name,
        namespace,
        status: 'completed',
      };
      begin({ ...item, arguments: '' });
      finish({ ...item, arguments: argumentsJson(args) });
    }

    const usage = {
      input_tokens: answer.inputTokens,
      output_tokens: OUTPUT_TOKENS,
      total_tokens: answer.inputTokens + OUTPUT_TOKENS,
    };
    const completed = { ...response, status: 'completed', usage };
    emit('response.completed', { response: completed });
    return completed;
  },
};
