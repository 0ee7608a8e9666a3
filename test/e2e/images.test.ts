import { expect, test } from 'vitest';
import { PNG } from '../support/images.ts';
import { createSandbox } from '../support/sandbox.ts';
import { inTurn } from '../support/script.ts';

test.each(['openai-compatible', 'openai', 'anthropic'])('images reach a model on %s', async (provider) => {
  const sandbox = createSandbox();
  for (const name of ['a.png', 'b.png']) sandbox.write(name, PNG);
  const model = await sandbox.useModel(inTurn('ok'));
  const env = { BATON_PROVIDER: provider, BATON_API_KEY: 'none' };
  const result = await sandbox.run(['run', '--image', 'a.png', 'compare @b.png'], { env });
  expect(result).toMatchObject({ exitCode: 0, stdout: 'ok' });
  const body = JSON.stringify(model.requests[0].raw);
  expect(body.split(PNG.toString('base64'))).toHaveLength(3);
  expect(body.includes('"image_url":{')).toBe(provider === 'openai-compatible');
});
