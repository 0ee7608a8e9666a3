// The client for the official MCP conformance suite: baton's own connection, and a user who does as baton says.
//   npx @modelcontextprotocol/conformance client --suite all --command 'npx tsx scripts/mcp-conformance-client.ts'

import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Offerings } from '../src/extensions/mcp/offerings.ts';
import { McpServer, type ServerOptions } from '../src/extensions/mcp/server.ts';
import type { SessionHost } from '../src/protocol/feature.ts';
import type { ToolContext } from '../src/protocol/tool.ts';

/** baton never starts a sign-in by itself, so it is the user who gives up. */
const MAX_SIGN_INS = 2;

const { MCP_CONFORMANCE_SCENARIO: scenario = '', MCP_CONFORMANCE_CONTEXT: context = '{}' } = process.env;
const given = JSON.parse(context) as Record<string, string | undefined>;
const oauth = {
  clientId: given.client_id,
  clientSecret: given.client_secret,
  privateKey: given.private_key_pem,
  algorithm: given.signing_algorithm,
  grant: scenario.includes('client-credentials') ? 'client_credentials' : undefined,
  // The address that the suite expects. It is sent as a name, and never fetched.
  clientMetadataUrl: 'https://conformance-test.local/client-metadata.json',
};
const entry = { name: 'suite', source: 'the suite', written: { url: process.argv.at(-1), oauth } };
const home = mkdtempSync(join(tmpdir(), 'baton-conformance-'));
const host = { ask: async () => ({ type: 'choice', id: 'yes' }) } as unknown as SessionHost;
const options: ServerOptions = {
  cwd: home,
  env: { BATON_HOME: home },
  keys: [],
  prepare: (client, server) => new Offerings(server, host).prepare(client),
};

async function callEachTool(server: McpServer): Promise<void> {
  await server.settled;
  if (server.failure) throw new Error(server.failure);
  const call = { signal: new AbortController().signal, progress() {} } as unknown as ToolContext;
  for (const tool of server.tools) {
    const { status, output } = await tool.prepare({ a: 2, b: 3 }, home).run(call);
    if (status !== 'ok') throw new Error(output);
  }
}

process.on('exit', () => rmSync(home, { recursive: true }));
for (let signIns = 0, done = false; !done; signIns++) {
  const server = new McpServer(entry, options);
  try {
    await callEachTool(server);
    done = true;
  } catch (error) {
    if (!server.needsSignIn || signIns === MAX_SIGN_INS) throw error;
    await server.signIn({
      browser: false,
      show: (url) => void fetch(url),
      paste: () => new Promise(() => {}),
    });
  } finally {
    await server.close();
  }
}
