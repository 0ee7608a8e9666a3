import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { releasedHome, SESSIONS } from '../../released/home.ts';
import { liveHosts, stopHosts } from '../../support/hosts.ts';
import { createSandbox } from '../../support/sandbox.ts';
import { call, inTurn, lastText } from '../../support/script.ts';
import { openTerminal } from '../../support/terminal.ts';
import { editorServers, KEY } from './editor-servers.ts';
import { openEditor } from './editor.ts';

const echo = (request) => ({ text: `re ${lastText(request)}` });

test('a session is listed, loaded whole before the response, resumed without its history, and closed', async () => {
  const sandbox = createSandbox();
  const calls = Array.from({ length: 70 }, (_, at) => ({ name: 'glob', args: { pattern: `*.${at}` } }));
  await sandbox.useModel(inTurn({ text: 'Looking.', calls }, 'Nothing.', echo));
  const first = await openEditor(sandbox);
  const thread = await first.start();
  const { sessionId } = thread;
  await thread.prompt('look');
  expect(await first.quit()).toMatchObject({ exitCode: 0, stderr: '' });
  await expect.poll(() => liveHosts(sandbox.env)).toEqual([]);

  const second = await openEditor(sandbox);
  const list = async (cwd) => (await second.agent.request('session/list', { cwd })).sessions;
  expect(await list(sandbox.workspace)).toMatchObject([{ sessionId, title: 'look', cwd: sandbox.workspace }]);
  expect(await list(sandbox.home)).toEqual([]);
  await second.load(sessionId);
  const frames = second.frames();
  const replayed = frames
    .slice(
      0,
      frames.findIndex(({ result }) => result?.modes),
    )
    .flatMap(({ params }) => params?.update ?? []);
  expect(replayed.map(({ content, status }) => content.text ?? status)).toEqual([
    'look',
    'Looking.',
    ...calls.map(() => 'completed'),
    'Nothing.',
  ]);
  await second.agent.request('session/close', { sessionId });
  await expect.poll(() => liveHosts(sandbox.env)).toEqual([]);

  const third = await openEditor(sandbox);
  await (await third.load(sessionId, 'session/resume')).prompt('more');
  expect(third.text()).toBe('re more');
});

test("a release's sessions load with what came before a summary, and with the messages that they hold", async () => {
  const editor = await openEditor(await releasedHome());
  await editor.load(SESSIONS.transcript!);
  expect(editor.text()).toMatch(/rounded twice.*were summarised.*Round once/s);
  await editor.load(SESSIONS.held!);
  await expect.poll(editor.text).toContain('Held, and sent with your next prompt: Keep the old name.');
});

test('a terminal shares the session: what is typed there shows in the editor, and the first answer wins', async () => {
  const sandbox = createSandbox();
  await sandbox.useModel(inTurn(echo, call('bash', { command: 'touch made' }), 'Made it.'));
  const editor = await openEditor(sandbox);
  const thread = await editor.start();
  await thread.prompt('hello');
  expect((await sandbox.run(['ps'])).stdout).toContain(thread.sessionId.slice(0, 8));
  const terminal = openTerminal(sandbox, ['attach', thread.sessionId]);
  await terminal.waitFor('re hello');
  await terminal.submit('make a file');
  const dialog = await editor.dialog();
  expect(editor.text('user_message_chunk')).toBe('make a file');
  await terminal.waitFor('Run this command?');
  await terminal.press('down', 'up', 'enter');
  await expect.poll(() => dialog.signal.aborted).toBe(true);
  dialog.pick('no');
  await expect.poll(editor.text).toContain('Made it.');
  expect(sandbox.read('made')).toBe('');
});

test('work outlives the editor, and the next one is asked the question that waits', async () => {
  const sandbox = createSandbox();
  await sandbox.useModel(inTurn(call('bash', { command: 'touch made' }), 'Made it.'));
  const first = await openEditor(sandbox);
  const thread = await first.start();
  thread.prompt('go').catch(() => {});
  await first.dialog();
  expect((await first.quit()).exitCode).toBe(0);
  await expect.poll(() => liveHosts(sandbox.env)).toMatchObject([{ state: 'needs-you' }]);

  const second = await openEditor(sandbox, ['--deny', 'web_fetch']);
  await second.load(thread.sessionId);
  const stale = await second.dialog();
  expect(second.updates('tool_call')).toHaveLength(1);
  await second.load(thread.sessionId);
  (await second.dialog()).pick('once');
  expect(stale.signal.aborted).toBe(true);
  await expect.poll(second.text).toContain('Made it.');
  expect(second.text()).toContain('keeps the rules');
});

test('a thread goes on after its session was stopped elsewhere, even before anything was said', async () => {
  const sandbox = createSandbox();
  await sandbox.useModel(echo);
  const editor = await openEditor(sandbox);
  const thread = await editor.start();
  await editor.agent.request('session/set_mode', { sessionId: thread.sessionId, modeId: 'strict' });
  for (const text of ['one', 'two']) {
    const [host] = await liveHosts(sandbox.env);
    expect((await sandbox.run(['session', 'stop', host!.id])).exitCode).toBe(0);
    await expect.poll(editor.text).toMatch(/was stopped.*\s*$/);
    expect(await thread.prompt(text)).toBe('end_turn');
  }
  expect(editor.text()).toMatch(/now goes on in session .*re one.*re two$/s);
  await thread.prompt('/approval strict');
  expect(editor.updates('current_mode_update')).toHaveLength(1);
});

test('with on_hangup: stop, the work ends with the editor', async () => {
  const sandbox = createSandbox();
  await sandbox.useModel(inTurn(call('bash', { command: 'touch made' })));
  sandbox.write(join(sandbox.home, '.config/baton/config.yaml'), 'on_hangup: stop');
  const editor = await openEditor(sandbox);
  (await editor.start()).prompt('go').catch(() => {});
  await editor.dialog();
  await editor.quit();
  await expect.poll(() => liveHosts(sandbox.env)).toEqual([]);
});

test("the editor's MCP servers work, outlast a killed host, and their keys are stored nowhere", async () => {
  const sandbox = createSandbox();
  sandbox.env.BATON_LOG = join(sandbox.home, 'log');
  const checks = { calls: ['local', 'web'].map((name) => ({ name: `mcp__${name}__check`, args: {} })) };
  const model = await sandbox.useModel(inTurn(checks, () => new Promise(() => {}), checks, 'Both work.'));
  const editor = await openEditor(sandbox, ['--yolo']);
  const thread = await editor.start(await editorServers());
  const killed = expect(thread.prompt('check')).rejects.toThrow('ended unexpectedly');
  await expect.poll(() => model.requests.length).toBe(2);
  await stopHosts(sandbox.env);
  await killed;
  expect(await thread.prompt('again')).toBe('end_turn');

  const results = model.requests[3]!.messages.filter(({ role }) => role === 'tool').map(({ text }) => text);
  expect(results).toEqual(['variable true', 'header true', 'variable true', 'header true']);
  expect(editor.updates('tool_call')).toHaveLength(4);
  const files = readdirSync(sandbox.root, { recursive: true, withFileTypes: true }).filter((each) =>
    each.isFile(),
  );
  expect(files.map(({ name }) => name)).toContain('baton.db');
  expect(files.filter(({ parentPath, name }) => readFileSync(join(parentPath, name)).includes(KEY))).toEqual(
    [],
  );
});

test('--trust does not reach a folder that the editor opens elsewhere, and the thread says so', async () => {
  const sandbox = createSandbox();
  await sandbox.useModel(echo);
  sandbox.write('.claude/commands/greet.md', 'Say hello');
  const editor = await openEditor(sandbox, ['--trust']);
  const thread = await editor.start();
  await expect(thread.prompt('/greet')).rejects.toThrow('There is no /greet');
  expect(editor.text()).toContain(`--trust covers only ${sandbox.root},`);
});

test('bad requests get an error that says why, and the connection goes on', async () => {
  const sandbox = createSandbox();
  const editor = await openEditor(sandbox);
  const start = (cwd) => editor.agent.request('session/new', { cwd, mcpServers: [] });
  editor.child.stdin!.write('{"jsonrpc":\n[]\n');
  await expect(start('workspace')).rejects.toMatchObject({
    code: -32602,
    message: expect.stringContaining('absolute'),
  });
  expect(editor.frames().slice(1, 3)).toMatchObject([
    { error: { code: -32700 } },
    { error: { code: -32600 } },
  ]);
  await expect(start(join(sandbox.root, 'gone'))).rejects.toThrow('There is no folder');
  await expect(editor.start()).rejects.toThrow(/model/);
  await expect(editor.load('nope')).rejects.toMatchObject({ code: -32002 });
  await expect(editor.agent.request('session/prompt', { sessionId: 'nope', prompt: [] })).rejects.toThrow(
    'is not open',
  );
  await expect(editor.agent.request('session/list', { cursor: 'x' })).rejects.toThrow('cursor');
  await expect(editor.agent.request('session/unheard_of', {})).rejects.toMatchObject({ code: -32601 });
  expect((await editor.quit()).exitCode).toBe(0);
  expect(await liveHosts(sandbox.env)).toEqual([]);
});
