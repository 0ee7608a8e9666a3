import { countTokens } from 'gpt-tokenizer/encoding/o200k_base';
import { expect, test } from 'vitest';
import { createSandbox } from '../support/sandbox.ts';
import { inTurn } from '../support/script.ts';

test.each([8192, 63_999])('the first request is under 4,000 tokens with a window of %i', async (window) => {
  const sandbox = createSandbox();
  const model = await sandbox.useModel(inTurn('hello'));
  sandbox.env.BATON_CONTEXT_WINDOW = String(window);
  await sandbox.run(['run', 'hi']);
  const [{ raw, tools }] = model.requests;
  expect(tools).toEqual(expect.arrayContaining(['read', 'bash', 'web_fetch', 'ask_user', 'todo_write']));
  expect(tools.filter((name) => /^(agent|team|job|goal)_/.test(name))).toEqual([
    'team_create',
    'team_list',
    'agent_spawn',
  ]);
  const tokens = countTokens(JSON.stringify(raw));
  expect(tokens).toBeLessThan(4000);
});

test("no tool's schema has a pattern, for which llama.cpp may refuse the whole request", async () => {
  const sandbox = createSandbox();
  const model = await sandbox.useModel(inTurn('hello'));
  await sandbox.run(['run', 'hi']);
  expect(model.requests[0].tools).toContain('team_send_message');
  expect(JSON.stringify(model.requests[0].raw.tools)).not.toContain('"pattern":"');
});
