import { expect, test } from 'vitest';
import { createSandbox } from '../support/sandbox.ts';
import { call, inTurn } from '../support/script.ts';

test.each([
  ['openai', 'gpt-5', 'responses', 'enc_'],
  ['anthropic', 'claude-sonnet-4-6', 'anthropic', 'sig_'],
])('the built program runs a turn with %s', async (provider, name, api, signature) => {
  const sandbox = createSandbox();
  sandbox.write('a.txt', 'one\n');
  const model = await sandbox.useModel(
    inTurn({ reasoning: 'Hm.', ...call('read', { path: 'a.txt' }) }, 'One.'),
  );
  Object.assign(sandbox.env, { BATON_PROVIDER: provider, BATON_MODEL: name, BATON_API_KEY: 'sk-test' });
  expect(await sandbox.run(['run', 'read a.txt'])).toMatchObject({ exitCode: 0, stdout: 'One.' });
  expect(model.requests.map((request) => request.api)).toEqual([api, api]);
  expect(JSON.stringify(model.requests[1].raw)).toContain(signature);
});
