import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { onTestFinished } from 'vitest';
import type { StdioServer } from '../../../src/protocol/driver.ts';

/** Starts the relay as an agent would, with the SDK's own client. */
export async function connectTo({ command, args, env }: StdioServer) {
  const client = new Client({ name: 'test', version: '0' });
  onTestFinished(() => client.close());
  await client.connect(new StdioClientTransport({ command, args, env }));
  async function call(name: string, args = {}, signal?: AbortSignal) {
    const { content, isError } = await client.callTool({ name, arguments: args }, undefined, { signal });
    return { text: content[0].text, isError };
  }
  return { client, call };
}
