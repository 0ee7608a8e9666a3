import { existsSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { expect, onTestFinished, test } from 'vitest';
import { locatePaths } from '../../../src/config/paths.ts';
import { liveSessions } from '../../../src/host/sessions.ts';
import { EMPTY_VIEW, reduceView } from '../../../src/protocol/session-view.ts';
import { Store } from '../../../src/store/store.ts';
import { selfCommand } from '../../../src/system/program.ts';
import { liveHosts } from '../../support/hosts.ts';
import { createSandbox } from '../../support/sandbox.ts';
import { call, lastText } from '../../support/script.ts';

/** A model that repeats the last line, runs what follows "run", and answers "slow" only once the test lets it. */
async function world(...flags: string[]) {
  const sandbox = createSandbox();
  const slow = Promise.withResolvers<void>();
  const model = await sandbox.useModel(async (request) => {
    const line = lastText(request).trim().split('\n').at(-1);
    if (line === 'slow') await slow.promise;
    return line.startsWith('run ') ? call('bash', { command: line.slice(4) }) : { text: `re ${line}` };
  });
  const { command, args } = selfCommand();
  const client = new Client({ name: 'test', version: '0' });
  const server = {
    command,
    args: [...args, 'mcp', 'serve', ...flags],
    env: sandbox.env,
    cwd: sandbox.workspace,
  };
  await client.connect(new StdioClientTransport(server));
  onTestFinished(() => client.close());

  async function tool(name, given = {}, options = {}) {
    const { content, isError } = await client.callTool({ name, arguments: given }, undefined, options);
    return `${isError ? 'ERROR ' : ''}${content[0].text}`;
  }

  /** The user, at a terminal. */
  async function user(given = {}, workspace = sandbox.workspace) {
    const each = { view: EMPTY_VIEW };
    const emit = (event) => (each.view = reduceView(each.view, event));
    const link = liveSessions(sandbox.env).link({ flags: given, workspace }, emit, { questions: true });
    onTestFinished(() => link.leave('detach'));
    await expect.poll(() => each.view.info).toBeDefined();
    return Object.assign(each, {
      link,
      id: each.view.info.id,
      say: (text, when = 'next-step') => link.send({ type: 'send', message: { id: text, text, when } }),
      async answer(id) {
        await expect.poll(() => each.view.questions).toHaveLength(1);
        link.send({ type: 'answer', id: each.view.questions[0].id, answer: { type: 'choice', id } });
        await expect.poll(() => each.view.questions).toEqual([]);
      },
    });
  }

  return {
    sandbox,
    model,
    client,
    tool,
    user,
    finish: slow.resolve,
    hosts: () => liveHosts(sandbox.env),
    made: () => existsSync(join(sandbox.workspace, 'made')),
    start: async (prompt, more = {}) =>
      /session (\S+) \(/.exec(await tool('session_start', { prompt, ...more }))[1],
    send: (id, message) => tool('session_send', { session_id: id, message }),
    wait: (id, more = {}) => tool('session_wait', { session_id: id, ...more }),
  };
}

test('is off without the flag, and refuses limits that would do nothing', async () => {
  const { client, tool, sandbox } = await world();
  expect((await client.listTools()).tools.map(({ name }) => name)).not.toContain('session_start');
  expect(await tool('session_start', { prompt: 'hi' })).toContain('ERROR There is no tool');
  expect(await sandbox.run(['mcp', 'serve', '--yolo'])).toMatchObject({ exitCode: 2 });
  expect(await sandbox.run(['mcp', 'serve', '--sessions', '--approval', 'all'])).toMatchObject({
    exitCode: 2,
  });
});

test('starts, lists and waits for a session, and resumes it in the same mode', async () => {
  const { tool, start, send, wait, finish, hosts } = await world('--sessions', '--yolo');
  const id = await start('slow', { approval: 'strict' });
  await expect
    .poll(async () => JSON.parse(await tool('session_list')))
    .toMatchObject([{ id, title: 'slow', state: 'working' }]);
  expect(await wait(id, { timeout_seconds: 0.1 })).toContain('not done yet (working');
  const waiting = wait(id.slice(0, 8));
  finish();
  expect(await waiting).toContain('<answer>\nre slow\n</answer>');
  await expect.poll(hosts).toEqual([]);
  expect(await wait(`baton:${id}`)).toContain('re slow');
  expect(await send(id, 'more')).toContain('strict mode');
  expect(await wait(id)).toContain('re more');
  expect(await wait('nothing')).toContain('ERROR No baton session has the id');
  expect(await send(id, ' ')).toMatch(/^ERROR .*message/s);
});

test('an approval is shown and left to the user, whose answer does not lock the caller out', async () => {
  const { tool, start, send, wait, user, made } = await world('--sessions');
  const id = await start('run touch made');
  expect(await wait(id)).toMatch(/needs the user.*touch made.*baton attach/s);
  expect(JSON.parse(await tool('session_list'))).toMatchObject([{ id, state: 'needs-you' }]);
  await send(id, 'yes');
  expect([await wait(id), made()]).toEqual([expect.stringContaining('needs the user'), false]);
  await (await user({ resume: id })).answer('session');
  expect([await wait(id), made()]).toEqual([expect.stringContaining('re yes'), true]);
  expect(await send(id, 'more')).toContain('Sent to');
});

test("a new session has the server's rules, and no looser mode or other agent", async () => {
  const { tool, start, wait, made, hosts } = await world(
    '--sessions',
    '--approval',
    'edits',
    '--allow',
    'bash',
    '--deny',
    'bash(touch:*)',
  );
  expect(await tool('session_start', { prompt: 'hi', approval: 'auto' })).toContain(
    'ERROR You are limited to edits',
  );
  expect(await tool('session_start', { prompt: 'hi', agent: 'Codex' })).toContain(
    "--allow 'agent_spawn(codex)'",
  );
  expect(await hosts()).toEqual([]);
  expect(await wait(await start('run touch made'))).toContain('bash(touch:*) forbids');
  expect(await wait(await start('run expr 40 + 2'))).toContain('re 42');
  expect(made()).toBe(false);
});

test('commands and mentions in a message are only text', async () => {
  const { sandbox, model, start, send, wait, made } = await world('--sessions', '--trust');
  sandbox.write('.baton/commands/make.md', '---\nallowed-tools: Bash(touch:*)\n---\n!`touch made`');
  sandbox.write('notes.txt', 'the-contents');
  const id = await start('/make');
  expect(await wait(id)).toContain('re /make');
  for (const text of ['Run /make', '/approval auto', '!touch made', 'see @notes.txt']) {
    expect(await send(id, text)).toContain('prompt mode');
    expect(await wait(id)).toContain(`re ${text.replace('@', '\\@')}`);
  }
  expect([made(), JSON.stringify(model.requests).includes('the-contents')]).toEqual([false, false]);
});

test("the user's own sessions take a message only if they can do no more than the caller", async () => {
  const { sandbox, model, send, user } = await world('--sessions', '--deny', 'read(.env)');
  const deny = ['read(.env)'];
  const below = join(sandbox.workspace, 'below');
  mkdirSync(below);
  sandbox.write('.baton/config.yaml', 'permissions:\n  allow: [web_fetch]');
  for (const [flags, folder, reason] of [
    [{ deny, yolo: true }, undefined, 'runs in auto mode'],
    [{ deny, allow: ['bash'] }, undefined, 'allows bash'],
    [{}, undefined, 'lacks your deny rule read(.env)'],
    [{ deny }, below, `works in ${below}`],
  ]) {
    const { id, link } = await user(flags, folder);
    expect(await send(id, 'hi')).toContain(reason);
    await link.leave('stop');
  }
  expect(model.requests).toEqual([]);
  const { stdout: trusting } = await sandbox.run(['run', '--detach', '--trust', '--deny', ...deny, 'slow']);
  expect(await send(trusting, 'hi')).toContain('allows web_fetch');
  expect(await send((await user({ deny })).id, 'hi')).toContain('Sent to');
});

test("a message cannot use the user's earlier answers, or release what they hold", async () => {
  const { sandbox, send, user } = await world('--sessions');
  const [granted, allowed, holding] = [await user(), await user(), await user()];
  granted.say('run touch made');
  await granted.answer('session');
  expect(await send(granted.id, 'hi')).toContain('allows bash(touch');
  sandbox.write('script.sh', 'echo slow');
  allowed.say('run sh script.sh');
  await allowed.answer('turn');
  expect(await send(allowed.id, 'hi')).toContain('everything this turn');
  holding.say('slow');
  holding.say('later', 'after-run');
  await expect.poll(() => holding.view.inbox.map(({ text }) => text)).toEqual(['later']);
  holding.link.send({ type: 'interrupt' });
  await expect.poll(() => holding.view.inbox).toMatchObject([{ state: 'held' }]);
  expect(await send(holding.id, 'hi')).toContain('holding');
});

test('a sub-agent takes no message', async () => {
  const { sandbox, send } = await world('--sessions');
  const store = new Store(locatePaths(sandbox.env).sessionsDb);
  const record = store.create({
    id: 'child',
    parentId: 'parent',
    agent: 'baton',
    workspace: sandbox.workspace,
  });
  expect(await send('child', 'hi')).toContain('only its parent');
  record.close();
  store.close();
});

test('a cancelled wait lets go of the session, and the end of input ends a wait but not the work', async () => {
  const { sandbox, start, tool, hosts, user } = await world('--sessions');
  const id = await start('slow');
  const cancel = new AbortController();
  const cancelled = tool('session_wait', { session_id: id }, { signal: cancel.signal });
  const note = { file_name: 'a', name: 'A', description: 'a', type: 'project', content: 'a' };
  expect(await tool('memory_save', note)).toContain('Saved');
  cancel.abort();
  await expect(cancelled).rejects.toThrow('aborted');

  const params = { name: 'session_wait', arguments: { session_id: id } };
  const input = `${JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'tools/call', params })}\n`;
  expect(await sandbox.run(['mcp', 'serve', '--sessions'], { input })).toMatchObject({
    exitCode: 0,
    stdout: expect.stringContaining('not done yet'),
  });
  expect(await hosts()).toMatchObject([{ id, state: 'working' }]);
  // With no other client and no work, the host ends.
  const last = await user({ resume: id });
  last.link.send({ type: 'interrupt' });
  await expect.poll(() => last.view.status.state).toBe('idle');
  expect(await last.link.leave('detach')).toMatchObject({ running: false });
});
