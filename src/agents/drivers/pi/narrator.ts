import { type Fields, fieldsOf, numberOf, stringOf, textsOf } from '../../../system/fields.ts';
import type { DriverListener } from '../../../protocol/driver.ts';
import { oneLine } from '../../../system/text.ts';
import type { OpenCalls } from '../open-calls.ts';
import { piToolUse } from './tools.ts';

/** Tells the listener what pi says and does. */
export function narratePi(event: Fields, listener: DriverListener, calls: OpenCalls): void {
  const callId = String(event.toolCallId);
  switch (event.type) {
    case 'message_update':
      return tellDelta(fieldsOf(event.assistantMessageEvent), listener);
    case 'message_end':
      return tellEnd(fieldsOf(event.message), listener);
    case 'tool_execution_start':
      return void calls.start(piToolUse(callId, stringOf(event.toolName) ?? 'tool', fieldsOf(event.args)));
    case 'tool_execution_update':
      return listener.callProgress?.(callId, textsOf(fieldsOf(event.partialResult).content).join('\n'));
    case 'tool_execution_end':
      return calls.end(callId, textsOf(fieldsOf(event.result).content).join('\n'), event.isError === true);
    case 'auto_retry_start': {
      const cause = oneLine(stringOf(event.errorMessage) ?? 'error', 40);
      return listener.waiting(
        `${cause} · retry ${numberOf(event.attempt)} of ${numberOf(event.maxAttempts)}`,
      );
    }
    case 'compaction_start':
      return listener.waiting('compacting the conversation');
    case 'agent_start':
    case 'compaction_end':
      return listener.waiting(undefined);
    case 'extension_error':
      return listener.warn(`An extension of pi failed: ${oneLine(String(event.error), 200)}`);
  }
}

function tellDelta({ type, delta }: Fields, listener: DriverListener): void {
  if (typeof delta !== 'string') return;
  if (type === 'text_delta') listener.delta('text', delta);
  if (type === 'thinking_delta') listener.delta('reasoning', delta);
}

function tellEnd({ role, usage }: Fields, listener: DriverListener): void {
  if (role !== 'assistant') return;
  listener.messageEnd();
  const tokens = (kind: string): number => numberOf(fieldsOf(usage)[kind]) ?? 0;
  const cachedTokens = tokens('cacheRead');
  const inputTokens = tokens('input') + tokens('cacheWrite') + cachedTokens;
  const outputTokens = tokens('output');
  const contextTokens = inputTokens + outputTokens;
  // A reply that failed or was cut off counts nothing, which is not an empty context.
  if (contextTokens === 0) return;
  // pi gives 0 for a model whose price it does not know.
  const cost = numberOf(fieldsOf(fieldsOf(usage).cost).total) || undefined;
  const cacheWriteTokens = tokens('cacheWrite');
  listener.usage({
    inputTokens,
    outputTokens,
    cachedTokens,
    cacheWriteTokens,
    contextTokens,
    cost,
    turn: true,
  });
}
