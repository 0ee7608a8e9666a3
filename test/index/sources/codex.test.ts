import { join } from 'node:path';
import { expect, test } from 'vitest';
import { codexReader } from '../../../src/index/sources/codex.ts';
import { createStores, jsonl } from '../stores.ts';

const id = '01a2ab67-9f9c-7be2-8030-5943d8a4f1c2';
const meta = (more = {}) => ({ type: 'session_meta', payload: { id, cwd: '/projects/shop', ...more } });
const event = (type, more) => ({ type: 'event_msg', payload: { type, ...more } });
const response = (payload) => ({ type: 'response_item', payload });
const message = (role, text) => ({ type: 'message', role, content: [{ type: 'input_text', text }] });
const typed = (text) => event('user_message', { message: text });

function read(content, file = `sessions/2026/03/01/rollout-t-${id}.jsonl`) {
  const stores = createStores();
  stores.write(join(stores.home, '.codex', file), Array.isArray(content) ? jsonl(content) : content);
  return { ...stores.readAll(codexReader)[0], listed: stores.refresh().sessions };
}

test('takes each message once, without what the editor put around it', () => {
  const { lines } = read([
    meta(),
    response(message('user', 'something new that was injected')),
    typed('# Context from my IDE setup:\n## My request for Codex:\nhello'),
    event('agent_message', { message: 'hi' }),
    response(message('assistant', 'hi')),
  ]);
  expect(lines).toEqual(['user: hello', 'assistant: hi']);
});

test('reads the two earliest formats', () => {
  const context = message('user', '<environment_context>\n<cwd>/old</cwd>\n</environment_context>');
  const items = [context, message('user', 'hello'), { record_type: 'state' }, message('assistant', 'hi')];
  const expected = { id, workspace: '/old', lines: ['user: hello', 'assistant: hi'] };
  expect(read([{ id }, ...items])).toMatchObject(expected);
  expect(read(JSON.stringify({ session: { id }, items }), 'sessions/rollout-1.json')).toMatchObject(expected);
});

test('reads a compressed, archived session', () => {
  const body = Buffer.from(jsonl([meta(), typed('hello')]));
  // The smallest zstd frame: one segment, holding one raw block.
  const header = Buffer.from([0x28, 0xb5, 0x2f, 0xfd, 0x20, body.length, 0, 0, 0]);
  header.writeUIntLE(body.length * 8 + 1, 6, 3);
  const file = `archived_sessions/rollout-t-${id}.jsonl.zst`;
  expect(read(Buffer.concat([header, body]), file).lines).toEqual(['user: hello']);
});

test('drops the turns that were rolled back', () => {
  const undo = (turns) => event('thread_rolled_back', { num_turns: turns });
  const { lines } = read([
    meta(),
    typed('a'),
    typed('b'),
    typed('c'),
    undo(1),
    typed('d'),
    undo(2),
    typed('e'),
  ]);
  expect(lines).toEqual(['user: a', 'user: e']);
});

test('names each call once, by its command or the files that it patched', () => {
  const ran = (call, command) =>
    event('item_completed', { item: { type: 'CommandExecution', id: call, command } });
  const { items } = read([
    meta(),
    response({ type: 'function_call', call_id: 'a', name: 'exec_command', arguments: '{"cmd":"ls"}' }),
    ran('a', ['ls']),
    response({ type: 'function_call_output', call_id: 'a', output: 'Process exited with code 2' }),
    response({
      type: 'custom_tool_call',
      call_id: 'b',
      name: 'apply_patch',
      input: '*** Update File: a.ts\n+x',
    }),
    ran('c', ['git', 'diff']),
  ]);
  expect(items.flatMap((item) => item.calls ?? []).map((call) => call.title)).toEqual([
    'ls',
    'a.ts',
    'git diff',
  ]);
  expect(items[1]).toMatchObject({ type: 'tool', callId: 'a', status: 'error' });
});

test('does not list a sub-agent', () => {
  expect(read([meta({ session_id: 'parent', source: { subagent: 'review' } }), typed('a')])).toMatchObject({
    id,
    listed: 0,
  });
});

test('keeps a goal once, however often its progress is recorded, and leaves out the importer’s mark', () => {
  const goal = event('thread_goal_updated', { goal: { objective: 'ship it' } });
  const mark = event('agent_message', { message: '<EXTERNAL SESSION IMPORTED>' });
  expect(read([meta(), mark, goal, goal]).lines).toEqual(['user: /goal ship it']);
});
