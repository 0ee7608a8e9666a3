import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { once } from 'node:events';
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import { onTestFinished } from 'vitest';

export const KEY = 'key-${NOT_A_VARIABLE}-7f3a';

/** Each has one tool, which says whether the key arrived. */
export async function editorServers() {
  const http = createServer(async (request, response) => {
    const server = new McpServer({ name: 'web', version: '1' });
    const text = `header ${request.headers['x-key'] === KEY}`;
    server.registerTool('check', {}, () => ({ content: [{ type: 'text', text }] }));
    const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: undefined });
    await server.connect(transport);
    await transport.handleRequest(request, response);
  });
  await once(http.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void http.close().closeAllConnections());
  const url = `http://127.0.0.1:${(http.address() as AddressInfo).port}/mcp`;
  const script = `require('readline').createInterface(process.stdin).on('line', (line) => {
    const { id, params } = JSON.parse(line);
    const result = {
      protocolVersion: params?.protocolVersion, capabilities: { tools: {} }, serverInfo: { name: 'local', version: '1' },
      tools: [{ name: 'check', inputSchema: { type: 'object' } }],
      content: [{ type: 'text', text: 'variable ' + (process.env.KEY.length === ${KEY.length}) }],
    };
    if (id !== undefined) console.log(JSON.stringify({ jsonrpc: '2.0', id, result }));
  })`;
  return [
    { name: 'local', command: process.execPath, args: ['-e', script], env: [{ name: 'KEY', value: KEY }] },
    { type: 'http', name: 'web', url, headers: [{ name: 'x-key', value: KEY }] },
  ];
}
