import { existsSync, mkdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { locatePaths } from '../../../src/config/paths.ts';
import type { Script } from '../../support/model-server.ts';
import { createSandbox } from '../../support/sandbox.ts';
import { call, inTurn, lastText } from '../../support/script.ts';
import { openSession } from '../../support/session.ts';

const on = (command: string, matcher?: string, timeout?: number) => [
  { matcher, hooks: [{ type: 'command', command, timeout }] },
];
const prints = (value: unknown) => `echo '${JSON.stringify(value)}'`;
const decides = (permissionDecision: string, more = {}) =>
  prints({ hookSpecificOutput: { permissionDecision, ...more } });
const echo = (request: Parameters<typeof lastText>[0]) => ({ text: lastText(request) });

async function start(config: object, script: Script, inProject = false) {
  const sandbox = createSandbox();
  const path = (name: string) => join(sandbox.workspace, name);
  const file = inProject ? path('.baton/config.yaml') : locatePaths(sandbox.env).configFile;
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, JSON.stringify(config));
  const model = await sandbox.useModel(script);
  const session = await openSession(sandbox);
  session.say('go');
  const shown = () =>
    session
      .items()
      .flatMap((item) => (item.type === 'info' ? item.text : []))
      .join('\n');
  return { session, model, path, shown, read: (name: string) => readFileSync(path(name), 'utf8') };
}

test('exit code 2 blocks a call, which the hook sees in Claude Code’s terms', async () => {
  const hooks = { PreToolUse: on('cat > seen; echo protected >&2; exit 2', 'Edit|WRITE') };
  const { session, path, read } = await start(
    { hooks },
    inTurn(call('write', { path: 'a', content: 'x' }), echo),
  );
  await session.runsEnded();
  expect(JSON.parse(read('seen'))).toMatchObject({
    hook_event_name: 'PreToolUse',
    tool_name: 'Write',
    tool_input: { file_path: path('a'), content: 'x' },
  });
  expect(session.replies()).toEqual(['A hook blocked this call: protected']);
  expect(existsSync(path('a'))).toBe(false);
});

test('allow skips the question and runs the updated input', async () => {
  const hooks = { PreToolUse: on(decides('allow', { updatedInput: { file_path: 'b' } })) };
  const { session, path, read } = await start(
    { hooks },
    inTurn(call('write', { path: 'a', content: 'x' }), 'ok'),
  );
  await session.runsEnded();
  expect([read('b'), existsSync(path('a'))]).toEqual(['x', false]);
});

test('a deny rule beats allow, and judges the updated input', async () => {
  const hooks = { PreToolUse: on(decides('allow', { updatedInput: { command: 'touch a' } }), 'Bash') };
  const config = { hooks, permissions: { deny: ['bash(touch *)'] } };
  const { session } = await start(config, inTurn(call('bash', { command: 'ls' }), echo));
  await session.runsEnded();
  expect(session.replies()[0]).toContain('forbids this');
});

test('ask brings a question even in auto mode', async () => {
  const hooks = { PreToolUse: on(decides('ask', { permissionDecisionReason: 'production' })) };
  const { session } = await start({ hooks, approval: 'auto' }, inTurn(call('bash', { command: 'ls' }), 'ok'));
  expect((await session.seen('question'))?.question.body).toContain('production');
});

test('continue: false ends the run before the call', async () => {
  const hooks = { PreToolUse: on(prints({ continue: false, stopReason: 'frozen' })) };
  const script = inTurn(call('bash', { command: 'touch a' }));
  const { session, path, shown } = await start({ hooks, approval: 'auto' }, script);
  await session.runsEnded();
  expect(shown()).toContain('frozen');
  expect(existsSync(path('a'))).toBe(false);
});

test('the model reads what hooks add at the start, to a prompt and after a call', async () => {
  const hooks = {
    SessionStart: [...on('echo at-start', 'startup'), ...on('echo at-resume', 'resume')],
    UserPromptSubmit: on('echo with-prompt'),
    PostToolUse: on('echo lint-failed >&2; exit 2', 'Bash'),
  };
  const { session, model } = await start({ hooks }, inTurn(call('bash', { command: 'ls' }), echo));
  await session.runsEnded();
  expect(lastText(model.requests[0]!)).toContain('<hook>\nwith-prompt\n</hook>');
  expect(JSON.stringify(model.requests[0])).toContain('at-start');
  expect(JSON.stringify(model.requests[0])).not.toContain('at-resume');
  expect(session.replies()[0]).toContain('lint-failed');
});

test('a blocked prompt reaches neither the model nor the Stop hook', async () => {
  const hooks = { UserPromptSubmit: on(prints({ decision: 'block', reason: 'secret' })), Stop: on('exit 2') };
  const { session, model, shown } = await start({ hooks }, echo);
  await session.runsEnded();
  expect(shown()).toContain('secret');
  expect(model.requests).toEqual([]);
});

test('a Stop hook keeps the run going, up to a limit', async () => {
  const { session, read, shown } = await start(
    { hooks: { Stop: on('cat >> seen; echo more >&2; exit 2') } },
    echo,
  );
  await session.runsEnded();
  const active = read('seen')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line).stop_hook_active);
  expect(active).toEqual([false, ...Array(8).fill(true)]);
  expect(shown()).toContain('8 times');
});

test('broken, failing and slow hooks are named and block nothing', async () => {
  const hooks = {
    NoSuchEvent: on('true'),
    PreToolUse: on('true', '('),
    UserPromptSubmit: [...on('sleep 60', '', 0.05), ...on('echo oops >&2; exit 1'), ...on('echo fine')],
  };
  const { session, shown } = await start({ hooks }, echo);
  await session.runsEnded();
  for (const part of ['hooks.NoSuchEvent', 'regular expression', 'timed out', 'exited with 1: oops'])
    expect(shown()).toContain(part);
  expect(session.replies()[0]).toContain('fine');
});

test('an untrusted project’s hooks do not run', async () => {
  const { session, path, shown } = await start({ hooks: { SessionStart: on('touch ran') } }, echo, true);
  await session.runsEnded();
  expect(existsSync(path('ran'))).toBe(false);
  expect(shown()).toContain('Ignored hooks');
});

test('args reach the program with no shell, and an unknown field is named', async () => {
  const args = ['-c', 'echo "$0 $1" >&2; exit 2', '${CLAUDE_PROJECT_DIR}', '$HOME'];
  const hooks = { PreToolUse: [{ hooks: [{ command: 'sh', args, once: true }] }] };
  const { session, path, shown } = await start({ hooks }, inTurn(call('bash', { command: 'ls' }), echo));
  await session.runsEnded();
  expect(session.replies()).toEqual([`A hook blocked this call: ${path('')} $HOME`]);
  expect(shown()).toContain('Ignored once');
});

test.each([
  ['ls', false],
  ['ls && A=1 touch a', true],
  ['echo $(touch a)', true],
])('if: Bash(touch *) on %s', async (command, blocks) => {
  const hooks = { PreToolUse: [{ hooks: [{ command: 'exit 2', if: 'Bash(touch *)' }] }] };
  const { session } = await start({ hooks, approval: 'auto' }, inTurn(call('bash', { command }), echo));
  await session.runsEnded();
  expect(session.replies().join().includes('A hook blocked')).toBe(blocks);
});

test('an allow does not reach past its if', async () => {
  const hooks = { PreToolUse: [{ hooks: [{ command: decides('allow'), if: 'Bash(git *)' }] }] };
  const { session } = await start({ hooks }, inTurn(call('bash', { command: 'git init && touch a' }), 'ok'));
  expect((await session.seen('question'))?.question.kind).toBe('approval');
});

test('an async hook holds nothing up, and says that it cannot block', async () => {
  const command = 'until [ -e done ]; do sleep 0.05; done; exit 2';
  const { session, path, shown } = await start(
    { hooks: { UserPromptSubmit: [{ hooks: [{ command, async: true }] }] } },
    echo,
  );
  await session.runsEnded();
  writeFileSync(path('done'), '');
  await expect.poll(shown, { timeout: 10_000 }).toContain('is async');
});

test('the transcript is private, current and in Claude Code’s form', async () => {
  const hooks = { PreToolUse: on('true'), Stop: on('cat > seen') };
  const { session, read } = await start({ hooks }, inTurn(call('bash', { command: 'ls' }), 'ok'));
  await session.runsEnded();
  const file = JSON.parse(read('seen')).transcript_path;
  const lines = readFileSync(file, 'utf8').trim().split('\n');
  expect(lines.map((line) => JSON.parse(line).message.content)).toMatchObject([
    'go',
    [{ type: 'tool_use', name: 'Bash' }],
    [{ type: 'tool_result' }],
    [{ type: 'text', text: 'ok' }],
  ]);
  expect(statSync(file).mode & 0o777).toBe(0o600);
});

test('PreCompact can refuse a compaction, and SessionEnd runs at the close', async () => {
  const hooks = { PreCompact: on('echo busy >&2; exit 2', 'manual'), SessionEnd: on('cat > ended') };
  const { session, read, shown } = await start({ hooks }, inTurn(call('bash', { command: 'ls' }), 'ok'));
  await session.runsEnded();
  session.slash('compact');
  await expect.poll(shown, { timeout: 10_000 }).toContain('A hook blocked it: busy');
  await session.close();
  expect(JSON.parse(read('ended'))).toMatchObject({ hook_event_name: 'SessionEnd', reason: 'other' });
});
