import { expect, test } from 'vitest';
import { loadReaders } from '../../../src/index/sources/readers.ts';
import { jsonl } from '../stores.ts';
import { storesOf } from './recorded-stores.ts';

const says = (type, text, more = {}) => ({ type, message: { parts: [{ text }] }, ...more });
const command = (rawCommand, phase = 'invocation') => ({
  type: 'system',
  subtype: 'slash_command',
  systemPayload: { phase, rawCommand },
});

function saidIn(records) {
  const { put, sessions } = storesOf('qwen');
  put('.qwen/projects/shop/chats/one.jsonl', jsonl(records));
  return sessions()[0].said;
}

test('reads a session that Qwen Code recorded', async () => {
  const stores = storesOf('qwen');
  stores.copyRecorded();
  const [session] = stores.sessions();
  expect(session.workspace).toBe('/home/dev/shop');
  expect(session.said.slice(0, 2)).toEqual(['user: Raise the tax rate.', 'assistant: I will look.']);
  expect(session.results[0]).toBe('run_shell_command ok');
  expect(session.usage[0]).toMatchObject({ model: 'scripted', inputTokens: 19_601, outputTokens: 20 });
  stores.refresh({ readers: await loadReaders(stores) });
  expect(stores.ids('tax')).toEqual([session.id]);
});

test('keeps what was typed, without what was added to it', () => {
  const answer = {
    id: 'q',
    response: { output: 'User has provided the following answers:\n\n**Unit**: cents' },
  };
  const said = saidIn([
    command('/review the cart'),
    says('user', 'A long template about the cart'),
    says('user', 'See @a.ts\n--- Content from referenced files ---\ncode'),
    says('user', 'Job done', { subtype: 'notification' }),
    says('user', 'Wait<system-reminder>plan</system-reminder>', { subtype: 'mid_turn_user_message' }),
    {
      type: 'assistant',
      message: {
        parts: [{ text: 'Hmm', thought: true }, { functionCall: { id: 'q', name: 'ask_user_question' } }],
      },
    },
    { type: 'tool_result', message: { parts: [{ functionResponse: answer }] } },
    command('/model big'),
    says('user', 'Is the big file needed?', { timestamp: '2100-01-01T00:00:00Z' }),
  ]);
  expect(said).toEqual([
    'user: /review the cart',
    'user: See @a.ts',
    'user: Wait',
    'user: **Unit**: cents',
    'user: Is the big file needed?',
  ]);
});

test('leaves out what was rewound', () => {
  const said = saidIn([
    says('user', 'One', { uuid: 'a' }),
    says('user', 'Wrong', { uuid: 'b' }),
    { type: 'system', subtype: 'rewind', uuid: 'c', parentUuid: 'a' },
    says('user', 'Right', { uuid: 'd' }),
  ]);
  expect(said).toEqual(['user: One', 'user: Right']);
});
