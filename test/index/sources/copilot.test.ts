import { expect, test } from 'vitest';
import { loadReaders } from '../../../src/index/sources/readers.ts';
import { jsonl } from '../stores.ts';
import { storesOf } from './recorded-stores.ts';

test('reads a session that Copilot CLI recorded, and counts each request once', async () => {
  const stores = storesOf('copilot');
  stores.copyRecorded();
  const [session] = stores.sessions();
  expect(session).toMatchObject({
    workspace: '/home/dev/shop',
    title: 'Raise the tax rate.',
    said: [
      'user: Raise the tax rate.',
      'assistant: I will look.',
      'user: And the walrus?',
      'assistant: The rate is now 2.',
    ],
    results: ['team-ping ok', 'bash ok', 'create ok', 'view ok', 'edit ok', 'bash error'],
  });
  expect(session.usage.reduce((sum, each) => sum + each.inputTokens, 0)).toBe(73_231);
  stores.refresh({ readers: await loadReaders(stores) });
  expect(stores.ids('walrus')).toEqual([session.id]);
});

test("keeps the user's answers and refusals, and nothing that was injected", () => {
  const { put, sessions } = storesOf('copilot');
  const called = (name, outcome) => [
    {
      type: 'assistant.message',
      data: { toolRequests: [{ toolCallId: 'c', name, arguments: '*** Begin Patch' }] },
    },
    { type: 'tool.execution_complete', data: { toolCallId: 'c', ...outcome } },
  ];
  const events = [
    { type: 'user.message', data: { content: 'Go' } },
    { type: 'user.message', data: { content: 'A skill', source: 'skill-pdf' } },
    { type: 'user.message', data: { content: 'Keep going', isAutopilotContinuation: true } },
    { type: 'assistant.message', agentId: 'child', data: { content: 'From a sub-agent' } },
    ...called('ask_user', { success: true, result: { content: 'User responded: in cents' } }),
    ...called('bash', { success: true, result: { content: 'User responded: only output' } }),
    ...called('apply_patch', {
      success: false,
      error: { message: 'The user rejected this tool call. User feedback: not there' },
    }),
    {
      type: 'session.shutdown',
      data: { modelMetrics: { big: { usage: { inputTokens: 9, outputTokens: 2 } } } },
    },
  ];
  put('.copilot/session-state/early.jsonl', jsonl(events));
  expect(sessions()).toMatchObject([
    {
      id: 'early',
      said: ['user: Go', 'user: in cents', 'user: not there'],
      usage: [{ model: 'big', inputTokens: 9 }],
    },
  ]);
});
