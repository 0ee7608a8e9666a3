import { OUTPUT_TOKENS, pieces, textOf, type WireFormat } from './format.ts';

/** Google's generateContent. */
export const gemini: WireFormat = {
  path: /:(streamG|g)enerateContent$/,

  read: (body) => ({
    system: textOf(body.systemInstruction?.parts),
    tools: (body.tools ?? []).flatMap((tool) => (tool.functionDeclarations ?? []).map(({ name }) => name)),
    messages: (body.contents ?? []).map(({ role, parts }) =>
      parts.some((part) => part.functionResponse)
        ? { role: 'tool', text: JSON.stringify(parts), calls: [] }
        : {
            role: role === 'model' ? 'assistant' : 'user',
            text: textOf(parts),
            calls: parts.flatMap((part) => part.functionCall?.name ?? []),
          },
    ),
  }),

  async write(answer, send) {
    const frame = (parts, finishReason?: string) => ({
      candidates: [{ index: 0, content: { role: 'model', parts }, finishReason }],
      usageMetadata: {
        promptTokenCount: answer.inputTokens,
        candidatesTokenCount: OUTPUT_TOKENS,
        totalTokenCount: answer.inputTokens + OUTPUT_TOKENS,
      },
    });
    const calls = answer.calls.map(({ name, args }) => ({ functionCall: { name, args } }));

    for await (const text of pieces(answer.reasoning, answer)) send(frame([{ text, thought: true }]));
    for await (const text of pieces(answer.text, answer)) send(frame([{ text }]));
    send(frame(calls.length ? calls : [{ text: '' }], 'STOP'));
    return frame([{ text: answer.text }, ...calls], 'STOP');
  },
};
