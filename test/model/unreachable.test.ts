import { expect, test } from 'vitest';
import { diagnose } from '../../src/model/failure.ts';

const offline = Object.assign(new Error('getaddrinfo ENOTFOUND'), { code: 'ENOTFOUND' });
const adviceFor = (baseUrl) =>
  diagnose(offline, { provider: 'openai-compatible', model: 'm', baseUrl }, {}).error.message;

test('an unreachable hosted service points to the network, and any other server to its URL', () => {
  expect(adviceFor('https://openrouter.ai/api/v1')).toMatch(/\(ENOTFOUND\)\. Check your internet connection/);
  expect(adviceFor('http://localhost:11434/v1')).toMatch(/Is the server running\?.*--base-url/);
});
