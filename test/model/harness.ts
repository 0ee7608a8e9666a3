import { once } from 'node:events';
import { createServer } from 'node:http';
import { onTestFinished } from 'vitest';
import { createModel } from '../../src/model/model.ts';
import { type Reply, startModel } from '../support/model-server.ts';

const stamp = { id: 'item', at: 0 };
export const user = (text) => ({ type: 'user', ...stamp, text });
export const assistant = (text, calls = [], rest = {}) => ({
  type: 'assistant',
  ...stamp,
  text,
  calls,
  ...rest,
});
export const call = (id, name = 'read', args = {}) => ({ id, name, args, title: '' });
export const result = (callId, output, rest = {}) => ({
  type: 'tool',
  ...stamp,
  callId,
  name: 'read',
  title: '',
  status: 'ok',
  output,
  ...rest,
});

export function modelAt(baseUrl, endpoint = {}, env = {}) {
  const model = createModel({ provider: 'openai-compatible', model: 'scripted', baseUrl, ...endpoint }, env);
  const deltas = [];
  const retries = [];
  const ask = (items = [user('hi')], request = {}) =>
    model.generate({
      system: 'Be brief.',
      items,
      tools: [],
      signal: new AbortController().signal,
      onDelta: (channel, text) => deltas.push([channel, text]),
      onRetry: (retry) => retries.push(retry),
      ...request,
    });
  return { model, ask, deltas, retries };
}

/** A model whose server gives these replies in turn, and the last one from then on. */
export async function scripted(replies: Reply[], endpoint = {}) {
  const server = await startModel(() => replies[server.requests.length - 1] ?? replies.at(-1));
  onTestFinished(server.stop);
  const sent = () => server.requests.at(-1).raw.messages;
  return { server, sent, ...modelAt(`${server.url}/v1`, endpoint) };
}

/** A server for the routes that the scripted model lacks. Resolves to its origin. */
export async function serve(handle) {
  const server = createServer(handle);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}`;
}

export const delta = (fields) => ({ choices: [{ delta: fields }] });
export const fragment = (index, id, name, args) =>
  delta({ tool_calls: [{ index, id, function: { name, arguments: args } }] });
export const finish = (reason = 'stop') => ({ choices: [{ delta: {}, finish_reason: reason }] });
export const sse = (...events) =>
  events.map((event) => `data: ${typeof event === 'string' ? event : JSON.stringify(event)}\n\n`).join('');
export const respond = (status, body): Reply => ({
  raw: (response) => response.writeHead(status).end(typeof body === 'string' ? body : JSON.stringify(body)),
});
export const stream = (...events) => respond(200, sse(...events));
