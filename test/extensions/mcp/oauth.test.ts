import { randomUUID } from 'node:crypto';
import { readdirSync, statSync, writeFileSync } from 'node:fs';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { join } from 'node:path';
import {
  InvalidGrantError,
  InvalidTokenError,
  ServerError,
} from '@modelcontextprotocol/sdk/server/auth/errors.js';
import { requireBearerAuth } from '@modelcontextprotocol/sdk/server/auth/middleware/bearerAuth.js';
import type { OAuthServerProvider } from '@modelcontextprotocol/sdk/server/auth/provider.js';
import { mcpAuthRouter } from '@modelcontextprotocol/sdk/server/auth/router.js';
import { createMcpExpressApp } from '@modelcontextprotocol/sdk/server/express.js';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import { expect, test } from 'vitest';
import { conceal } from '../../../src/config/conceal.ts';
import { checkAddress } from '../../../src/extensions/mcp/http-fetch.ts';
import type { SignInPrompt } from '../../../src/extensions/mcp/oauth/sign-in.ts';
import { createSandbox } from '../../support/sandbox.ts';
import { inTurn } from '../../support/script.ts';
import { openSession } from '../../support/session.ts';
import { createWorkspace } from '../../support/tools.ts';
import { connect, listen } from './connect.ts';
// @ts-expect-error It is plain JavaScript, so that Node can also run it.
import { sampleServer } from './sample-server.mjs';

/** The SDK's own authorization server, with refresh tokens that are good for one use. */
async function protectedServer() {
  const app = createMcpExpressApp();
  const { url: origin } = await listen(app);
  const clients = new Map();
  const state = {
    clients,
    access: '',
    refresh: '',
    refreshes: 0,
    isDown: false,
    required: ['read'],
    granted: [''],
  };
  let challenge = '';
  const issue = () => {
    Object.assign(state, { access: randomUUID(), refresh: randomUUID() });
    return { access_token: state.access, refresh_token: state.refresh, token_type: 'Bearer' };
  };
  const provider: OAuthServerProvider = {
    clientsStore: {
      getClient: (id) => clients.get(id),
      registerClient(given) {
        const client = { ...given, client_id: randomUUID() };
        clients.set(client.client_id, client);
        return client;
      },
    },
    async authorize(_, { codeChallenge, redirectUri, scopes = [], state: nonce }, response) {
      challenge = codeChallenge;
      state.granted = scopes;
      response.redirect(`${redirectUri}?code=c&state=${nonce}`);
    },
    challengeForAuthorizationCode: async () => challenge,
    exchangeAuthorizationCode: async () => issue(),
    async exchangeRefreshToken(_, token) {
      if (state.isDown) throw new ServerError('Down for repairs');
      if (token !== state.refresh) throw new InvalidGrantError('Used already');
      state.refreshes++;
      return issue();
    },
    async verifyAccessToken(token) {
      if (token !== state.access) throw new InvalidTokenError('Expired');
      return { token, clientId: '', scopes: state.granted, expiresAt: Infinity };
    },
  };
  const url = `${origin}/mcp`;
  app.use(mcpAuthRouter({ provider, issuerUrl: new URL(origin), resourceServerUrl: new URL(url) }));
  app.post(
    '/mcp',
    (...args: Parameters<ReturnType<typeof requireBearerAuth>>) =>
      requireBearerAuth({ verifier: provider, requiredScopes: state.required })(...args),
    async (request: IncomingMessage & { body: unknown }, response: ServerResponse) => {
      const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: undefined });
      await sampleServer().connect(transport);
      await transport.handleRequest(request, response, request.body);
    },
  );
  const env = { BATON_HOME: createWorkspace() };
  return Object.assign(state, { url, env, open: (extra = {}) => connect({ url, ...extra }, env) });
}

const browser: SignInPrompt = {
  browser: false,
  show: (url) => void fetch(url),
  paste: () => new Promise(() => {}),
};

/** A browser on another machine, whose last address the user pastes after `change`. */
function pasting(change: (address: string, again: boolean) => string | undefined): SignInPrompt {
  let address: Promise<string>;
  return {
    browser: false,
    show: (url) =>
      void (address = fetch(url, { redirect: 'manual' }).then((to) => to.headers.get('location')!)),
    paste: async (again) => change(await address, again),
  };
}

async function signedIn() {
  const remote = await protectedServer();
  await (await remote.open()).server.signIn(browser);
  return { remote, ...(await remote.open()) };
}

test('says how to sign in, starts nothing unasked, and keeps the tokens private', async () => {
  const remote = await protectedServer();
  const { server } = await remote.open();
  expect(server).toMatchObject({
    summary: 'needs sign-in',
    failure: expect.stringContaining('baton mcp login s'),
  });
  expect(remote.clients.size).toBe(0);

  await server.signIn(browser);
  expect((await (await remote.open()).call('echo', { a: 1 })).output).toBe('{"a":1}');
  const folder = join(remote.env.BATON_HOME, 'mcp-oauth');
  const paths = [folder, ...readdirSync(folder).map((name) => join(folder, name))];
  expect(paths.map((path) => statSync(path).mode & 0o077)).toEqual([0, 0, 0]);
  expect(conceal([remote.access, remote.refresh], [])).toEqual(['[hidden key]', '[hidden key]']);
  expect((await connect({ url: `${remote.url}?other` }, remote.env)).server.summary).toBe('needs sign-in');

  expect([await server.signOut(), await server.signOut()]).toEqual([true, false]);
  writeFileSync(paths[1]!, '{"tokens":');
  expect((await remote.open()).server.summary).toBe('needs sign-in');
});

test('takes a pasted address, wrapped or not, but only the one that it asked for', async () => {
  const remote = await protectedServer();
  const { server } = await remote.open();
  await expect(server.signIn(pasting(() => undefined))).rejects.toThrow('cancelled');
  const denied = pasting((address) => address.replace('code=c', 'error=access_denied'));
  await expect(server.signIn(denied)).rejects.toThrow('refused: access_denied');
  await server.signIn(
    pasting((address, again) =>
      again ? address.replace(/.{30}/g, '$&\n ') : address.replace('code=c', 'code=c&state=x'),
    ),
  );
  expect((await remote.open()).server.state).toBe('connected');
});

test('renews a token once for everyone who holds it', async () => {
  const { remote, call } = await signedIn();
  const other = await remote.open();
  remote.access = 'expired';
  const results = await Promise.all([call('echo'), call('echo'), other.call('echo')]);
  expect(results.map(({ output }) => output)).toEqual(['{}', '{}', '{}']);
  expect(remote.refreshes).toBe(1);
});

test('keeps a sign-in through an outage, and asks for a new one once it is revoked', async () => {
  const { remote, server, call } = await signedIn();
  Object.assign(remote, { access: 'expired', isDown: true });
  expect((await call('echo')).output).toContain('Down for repairs');
  remote.isDown = false;
  expect((await call('echo')).output).toBe('{}');
  Object.assign(remote, { access: 'revoked', refresh: 'revoked' });
  expect((await call('echo')).output).toContain('/mcp login s');
  await server.signIn(browser);
  expect((await call('echo')).output).toBe('{}');
});

test('asks for the scope that was missing at the next sign-in, along with those it had', async () => {
  const { remote, server, call } = await signedIn();
  remote.required = ['write'];
  expect((await call('echo')).output).toContain('more access (write)');
  await server.signIn(browser);
  expect(remote.granted.toSorted()).toEqual(['read', 'write']);
});

test('uses a client that was registered by hand, with the entry’s scopes', async () => {
  const remote = await protectedServer();
  remote.clients.set('mine', { client_id: 'mine', redirect_uris: ['http://127.0.0.1/callback'] });
  await (await remote.open({ oauth: { clientId: 'mine', scopes: 'read extra' } })).server.signIn(browser);
  expect([[...remote.clients.keys()], remote.granted]).toEqual([['mine'], ['read', 'extra']]);
});

test('baton mcp login opens the browser, and /mcp signs out and in again', async () => {
  const remote = await protectedServer();
  const sandbox = createSandbox();
  const program = join(sandbox.workspace, 'browser');
  writeFileSync(program, `#!/bin/sh\nexec '${process.execPath}' -e 'fetch(process.argv[1])' "$1"`, {
    mode: 0o755,
  });
  sandbox.env.BROWSER = program;
  await sandbox.useModel(inTurn('unused'));
  await sandbox.run(['mcp', 'add', 'shop', remote.url]);
  expect((await sandbox.run(['mcp', 'login', 'shop'])).stdout).toMatch(/Signed in.\n✓ shop · \d+ tools/);

  const session = await openSession(sandbox);
  const said = () => JSON.stringify(session.events);
  session.slash('mcp', 'logout shop');
  await expect.poll(said).toMatch(/Signed out of shop.*needs a sign-in/);
  session.slash('mcp', 'login shop');
  await expect.poll(said).toMatch(/Waiting for you to sign in.*shop · \d+ tools/);
  expect(said()).not.toContain(remote.access);
});

test('follows an https server’s sign-in only to https addresses', () => {
  const launch = { url: 'https://example.com/mcp', headers: {}, sse: false };
  for (const address of ['http://example.com/token', 'file:///tmp/x'])
    expect(() => checkAddress(new URL(address), launch)).toThrow('not an https address');
});
