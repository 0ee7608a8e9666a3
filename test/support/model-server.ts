import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text as readText } from 'node:stream/consumers';
import { anthropic } from './wire/anthropic.ts';
import { chat } from './wire/chat.ts';
import type { Answer, Conversation, Send } from './wire/format.ts';
import { gemini } from './wire/gemini.ts';
import { responses } from './wire/responses.ts';

const FORMATS = { chat, responses, anthropic, gemini };
type Api = keyof typeof FORMATS;

export interface ModelRequest extends Conversation {
  api: Api;
  headers: IncomingHttpHeaders;
  /** The JSON body as it was sent. */
  raw: Record<string, unknown>;
}

export interface Reply extends Partial<Answer> {
  /** Fails the request with this HTTP status and `text` as the error message. */
  status?: number;
  headers?: Record<string, string>;
  /** Writes the response by hand, for streams that stall, break or lie. */
  raw?(response: ServerResponse): unknown;
}

export type Script = (request: ModelRequest) => Reply | Promise<Reply>;

export interface ScriptedModel {
  /** The origin. OpenAI-style clients want `${url}/v1`. */
  url: string;
  requests: ModelRequest[];
  stop(): void;
}

/** A model on loopback that speaks the real wire formats. `script` decides each reply. */
export async function startModel(script: Script): Promise<ScriptedModel> {
  const requests: ModelRequest[] = [];

  async function serve(incoming: IncomingMessage, response: ServerResponse) {
    const [path = ''] = (incoming.url ?? '').split('?');
    const body = await readText(incoming);
    if (path.endsWith('/models'))
      return sendJson(response, 200, { object: 'list', data: [{ id: 'scripted', object: 'model' }] });
    if (path.endsWith('/count_tokens')) return sendJson(response, 200, { input_tokens: countTokens(body) });
    if (path.endsWith(':countTokens')) return sendJson(response, 200, { totalTokens: countTokens(body) });
    const api = (Object.keys(FORMATS) as Api[]).find((name) => FORMATS[name].path.test(path));
    if (!api || incoming.method !== 'POST') return sendError(response, 404, `no route ${path}`);

    const raw = JSON.parse(body);
    const request = { api, headers: incoming.headers, raw, ...FORMATS[api].read(raw) };
    requests.push(request);
    await sendReply(response, request, { inputTokens: countTokens(body), ...(await script(request)) });
  }

  const server = createServer((incoming, response) => {
    serve(incoming, response).catch((error) => {
      // 400 is not retried, so a broken script fails its test at once.
      if (response.headersSent) response.destroy();
      else sendError(response, 400, `the model script failed: ${error}`);
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');

  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    requests,
    stop() {
      server.close();
      server.closeAllConnections();
    },
  };
}

async function sendReply(response: ServerResponse, { api, raw }: ModelRequest, reply: Reply) {
  for (const [name, value] of Object.entries(reply.headers ?? {})) response.setHeader(name, value);
  if (reply.raw) return reply.raw(response);
  const answer = { text: '', reasoning: '', calls: [], inputTokens: 0, chunk: 24, chunkMs: 0, ...reply };
  if (reply.status) return sendError(response, reply.status, answer.text);

  const write = (send: Send) => FORMATS[api].write(answer, send, String(raw.model));
  // Gemini asks for a stream in the path.
  if (!raw.stream && !response.req.url?.includes(':stream'))
    return sendJson(response, 200, await write(() => {}));
  response.writeHead(200, { 'content-type': 'text/event-stream' });
  await write((data, event) => {
    if (event) response.write(`event: ${event}\n`);
    response.write(`data: ${typeof data === 'string' ? data : JSON.stringify(data)}\n\n`);
  });
  response.end();
}

const countTokens = (body: string) => Math.ceil(body.length / 4);

function sendJson(response: ServerResponse, status: number, body: unknown) {
  response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
}

function sendError(response: ServerResponse, status: number, message: string) {
  sendJson(response, status, { error: { message } });
}
