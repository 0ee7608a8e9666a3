import { join } from 'node:path';
import { expect, test } from 'vitest';
import { copySampleHistories } from '../../support/sample-histories.ts';
import { createSandbox, type Sandbox } from '../../support/sandbox.ts';

const HELLO = { protocolVersion: '2025-06-18', capabilities: {}, clientInfo: { name: 'test', version: '0' } };
const LIST = { method: 'tools/list' };
const calls = (name: string, args = {}) => ({ method: 'tools/call', params: { name, arguments: args } });
const textOf = ({ content }) => content[0].text;

/** Sends everything at once and closes stdin. The results are in the order of the requests. */
async function exchange(sandbox: Sandbox, requests: object[], junk = '') {
  const lines = [{ method: 'initialize', params: HELLO }, ...requests].map(
    (request, id) => `${JSON.stringify({ jsonrpc: '2.0', id, ...request })}\n`,
  );
  const { exitCode, stdout, stderr } = await sandbox.run(['mcp', 'serve'], { input: junk + lines.join('') });
  expect(exitCode, stderr).toBe(0);
  const replies = stdout.split('\n').map((line) => JSON.parse(line));
  return { stderr, results: requests.map((_, index) => replies.find(({ id }) => id === index + 1).result) };
}

test('answers from history and memory, in order, and ends when stdin closes', async () => {
  const sandbox = createSandbox();
  const [{ agent, id }] = copySampleHistories(sandbox.home);
  const note = {
    file_name: 'tabs',
    name: 'Tabs',
    description: 'Indenting',
    type: 'user',
    content: 'Use tabs.',
  };
  const { results } = await exchange(sandbox, [
    calls('memory_save', note),
    calls('memory_read', { file_name: 'tabs' }),
    calls('session_recall', { query: 'latest' }),
    calls('session_read', { agent, session_id: id }),
  ]);
  expect(results.map(textOf)).toEqual(
    ['Saved', 'Use tabs.', 'session_read shows more', 'Entries 1–'].map((text) =>
      expect.stringContaining(text),
    ),
  );
});

test.each(['claude', 'codex'])('leaves the calling %s session out of what it recalls', async (agent) => {
  const sandbox = createSandbox();
  copySampleHistories(sandbox.home);
  const request = calls('session_recall', { query: 'latest', agent });
  const recalled = async () => textOf((await exchange(sandbox, [request])).results[0]);
  const [, id] = new RegExp(`${agent}:(\\S+)`).exec(await recalled());
  if (agent === 'claude') sandbox.env.CLAUDE_CODE_SESSION_ID = id;
  else Object.assign(request.params, { _meta: { threadId: id } });
  const again = await recalled();
  expect(again).toContain(`${agent}:`);
  expect(again).not.toContain(`${agent}:${id} `);
});

test('refuses bad arguments, other tools and stray lines, and goes on', async () => {
  const { results, stderr } = await exchange(
    createSandbox(),
    [calls('session_recall'), calls('bash', { command: 'ls' }), calls('memory_list')],
    'hello\n',
  );
  expect(results.map(({ isError }) => isError)).toEqual([true, true, false]);
  expect(textOf(results[0])).toContain('query');
  expect(textOf(results[1])).toContain('The tools are: session_recall');
  expect(stderr).toMatch(/^A message was not understood: .*$/);
});

test('offers only history when memory is off', async () => {
  const sandbox = createSandbox();
  sandbox.write(join(sandbox.home, '.config/baton/config.yaml'), 'memory: false');
  const { results } = await exchange(sandbox, [LIST]);
  expect(results[0].tools.map(({ name }) => name)).toEqual(['session_recall', 'session_read']);
});
