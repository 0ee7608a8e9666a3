import { once } from 'node:events';
import { createServer, type RequestListener } from 'node:http';
import type { AddressInfo } from 'node:net';
import { onTestFinished } from 'vitest';
import { McpServer, type ServerOptions } from '../../../src/extensions/mcp/server.ts';
import { createWorkspace, toolsOf } from '../../support/tools.ts';

/** Connects to a server named `s`, whose tools `call` takes by their own names. */
export async function connect(written: unknown, env = {}, options: Partial<ServerOptions> = {}) {
  const cwd = createWorkspace();
  const server = new McpServer(
    { name: 's', source: '.mcp.json', written },
    { cwd, env: { BATON_HOME: createWorkspace(), ...env }, keys: [], ...options },
  );
  onTestFinished(() => server.close());
  await server.settled;
  const { call } = toolsOf({ tools: () => server.tools }, cwd);
  return {
    server,
    cwd,
    call: (name: string, args = {}, context = {}) => call(`mcp__s__${name}`, args, context),
  };
}

export async function listen(listener: RequestListener) {
  const http = createServer(listener).listen(0, '127.0.0.1');
  onTestFinished(() => void http.close().closeAllConnections());
  await once(http, 'listening');
  return { http, url: `http://127.0.0.1:${(http.address() as AddressInfo).port}` };
}
