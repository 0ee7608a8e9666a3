// An ACP agent whose prompt is its script: a JSON list of updates to send and permission requests to make.
// It then says which options were chosen.
import { splitLines } from '../contract/lines.mjs';

const send = (message) => console.log(JSON.stringify({ jsonrpc: '2.0', ...message }));
const report = (update) => send({ method: 'session/update', params: { sessionId: 'one', update } });
const input = splitLines(process.stdin);

async function play(steps) {
  for (const { update, raw, toolCall, kinds } of steps) {
    if (update) report(update);
    if (raw) send(raw);
    if (!toolCall) continue;
    const options = kinds.map((kind) => ({ kind, name: kind, optionId: kind }));
    send({
      id: 'ask',
      method: 'session/request_permission',
      params: { sessionId: 'one', toolCall, options },
    });
    const { outcome } = JSON.parse((await input.next()).value).result;
    const text = outcome.optionId ?? outcome.outcome;
    report({ sessionUpdate: 'agent_message_chunk', content: { type: 'text', text } });
  }
  return { stopReason: steps.at(-1).stopReason ?? 'end_turn' };
}

for await (const line of input) {
  const { id, method, params } = JSON.parse(line);
  if (method === 'initialize') send({ id, result: { protocolVersion: 1 } });
  else if (method === 'session/prompt') send({ id, result: await play(JSON.parse(params.prompt[0].text)) });
  else if (process.argv.includes('logged-out')) {
    send({ id, error: { code: -32_000, message: 'Authentication required' } });
  } else if (method === 'session/set_model' && params.modelId !== 'small') {
    send({ id, error: { code: -32_603, message: 'Internal error', data: { details: 'No such model.' } } });
  } else send({ id, result: { sessionId: 'one' } });
}
