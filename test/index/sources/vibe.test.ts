import { cpSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { vibeReader } from '../../../src/index/sources/vibe/reader.ts';
import { createStores, jsonl } from '../stores.ts';

const RECORDED = join(import.meta.dirname, '../../fixtures/sessions/vibe');
const [ID] = readdirSync(RECORDED);

function createVibe(root = '.vibe/logs/session') {
  const stores = createStores();
  cpSync(RECORDED, join(stores.home, root, 'unified'), { recursive: true });
  const folder = join(stores.home, root, 'unified', ID);
  const point = (change) => {
    const file = join(folder, 'CURRENT');
    stores.write(file, JSON.stringify({ ...JSON.parse(stores.read(file)), ...change }));
  };
  function usage() {
    const used = [];
    for (const source of vibeReader.list({ ...stores, warn() {} }))
      source.read(
        () => {},
        (each) => used.push(each),
      );
    return used;
  }
  return { ...stores, folder, point, usage, sessions: () => stores.readAll(vibeReader) };
}

test('reads what the real Vibe recorded, without the text of a skill or an attached file', () => {
  const { sessions, usage } = createVibe();
  const [session] = sessions();
  expect(session).toMatchObject({ id: ID, workspace: '/home/dev/shop', child: false, warnings: [] });
  expect(session.items.filter(({ type }) => type === 'user').map(({ text }) => text)).toEqual([
    'Explain the total.',
    '/tidy the cart module',
    'Leave a note',
    'Quiz me',
    'Swiss francs',
    'Remove it',
    'Look at @note.txt please',
    'And the tax?',
  ]);
  expect(session.items.filter(({ type }) => type === 'tool')).toMatchObject([
    { name: 'write_file', title: 'note.txt', status: 'ok' },
    { name: 'ask_user_question' },
    { name: 'bash', title: 'rm note.txt', status: 'error' },
    { title: 'echo shelled', output: 'shelled\n' },
  ]);
  expect(usage()).toMatchObject([{ model: 'scripted', inputTokens: 103_920, outputTokens: 220 }]);
});

test('gets from the snapshot before and its journal what the latest snapshot holds', () => {
  const { sessions, usage, folder, point } = createVibe();
  const latest = [sessions(), usage()];
  point({ generation: readdirSync(join(folder, 'generations'))[0] });
  expect([sessions(), usage()]).toEqual(latest);
  rmSync(join(folder, 'journal'), { recursive: true });
  expect(sessions()[0].lines).not.toContain('user: And the tax?');
});

test.each([
  [{ store_format: 'mistral.vibe.unified-session-store/v2' }, 'newer format'],
  [{ generation: 'gone' }, 'missing or damaged'],
])('names a session that it cannot read: %j', (change, reason) => {
  const { refresh, point } = createVibe();
  point(change);
  expect(refresh().problems).toMatchObject([{ reason: expect.stringContaining(reason) }]);
});

test("tells compaction's words from the user's in a branch", () => {
  const { sessions, folder, write } = createVibe();
  const entries = [
    'You are continuing a trajectory after a context compaction.\n\n<previous_user_messages>',
    'Explain the total.',
    '</previous_user_messages>\n\n<compaction_summary>\nIn cents.\n</compaction_summary>',
  ].map((text, id) => ({ id, type: 'message', role: 'user', content: [{ text }] }));
  write(
    join(folder, 'journal', readdirSync(join(folder, 'journal'))[1]),
    jsonl([{ type: 'projection_delta', payload: { delta: [{ op: 'set_history_entries', entries }] } }]),
  );
  expect(sessions()[0].lines).toEqual(['user: Explain the total.', 'summary: In cents.']);
});

test('follows VIBE_HOME and save_dir', () => {
  const { env, home, write, sessions } = createVibe('elsewhere');
  env.VIBE_HOME = join(home, 'moved');
  write(join(home, 'moved/config.toml'), '[session_logging]\nsave_dir = "~/elsewhere"\n');
  expect(sessions()).toHaveLength(1);
});

const call = (id, name, args) => ({ id, function: { name, arguments: JSON.stringify(args) } });

test('reads a session of version 2', () => {
  const { home, write, sessions, usage } = createVibe();
  const folder = join(home, '.vibe/logs/session/session_20260301_100000_abcd1234');
  const stats = { session_prompt_tokens: 200, session_completion_tokens: 10, session_cost: 0.5 };
  write(join(folder, 'meta.json'), JSON.stringify({ session_id: 'abcd1234-5678', stats }));
  write(
    join(folder, 'messages.jsonl'),
    jsonl([
      { role: 'system', content: 'injected' },
      { role: 'user', content: 'see @a.ts\n\nconst a = 1', input_text: 'see @a.ts' },
      { role: 'user', content: 'a reminder', injected: true },
      {
        role: 'assistant',
        tool_calls: [call('a', 'bash', { command: 'make' }), call('b', 'ask_user_question', {})],
      },
      { role: 'tool', tool_call_id: 'a', content: '<tool_error>no</tool_error>' },
      {
        role: 'tool',
        tool_call_id: 'b',
        name: 'ask_user_question',
        content: `answers: [{'answer': "don't"}]`,
      },
      { role: 'user', content: 'so far', injected: true, context_boundary: 'compaction' },
    ]),
  );
  expect(sessions()[1]).toMatchObject({
    id: 'abcd1234-5678',
    items: [
      { type: 'user', text: 'see @a.ts' },
      { type: 'assistant' },
      { title: 'make', status: 'error' },
      { status: 'ok' },
      { type: 'user', text: "don't" },
      { type: 'summary', text: 'so far' },
    ],
  });
  expect(usage()[1]).toMatchObject({ inputTokens: 200, outputTokens: 10, cost: 0.5 });
});
