import { countTokens } from 'gpt-tokenizer/encoding/o200k_base';
import { expect, test } from 'vitest';
import { createSandbox } from '../support/sandbox.ts';
import { inTurn } from '../support/script.ts';

test('the first request leaves half of an 8k window free', async () => {
  const sandbox = createSandbox();
  const model = await sandbox.useModel(inTurn('hello'));
  await sandbox.run(['run', 'hi']);
  const [{ raw, tools }] = model.requests;
  expect(tools).toEqual(expect.arrayContaining(['read', 'bash', 'web_fetch', 'ask_user', 'todo_write']));
  const tokens = countTokens(JSON.stringify(raw));
  expect(tokens).toBeLessThan(4000);
  console.info(`first request: ${tokens} tokens, ${tools.length} tools`);
});
