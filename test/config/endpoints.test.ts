import { expect, test } from 'vitest';
import { withModel } from '../../src/config/endpoints.ts';
import { openSettings } from '../../src/config/live-settings.ts';
import { azureServer } from '../../src/config/presets.ts';
import { loadSettings } from '../../src/config/settings.ts';
import { folders } from './folders.ts';

const SERVER = 'model: m\nbase_url: http://mine.test/v1\n';
const HEADERS = 'headers:\n  X-Gate: Bearer gate-secret-1\n  X-Title: my app 2\n';

const load = (user, { project = '', ...sources } = {}) =>
  loadSettings({
    flags: {},
    env: {},
    ...folders({ 'user/config.yaml': user, 'repo/.baton/config.yaml': project }),
    ...sources,
  });

test('headers go to their own server only, and are hidden like keys', async () => {
  const { endpoint, keys } = await load(SERVER + HEADERS);
  expect(withModel(endpoint, 'other').headers).toEqual({
    'x-gate': 'Bearer gate-secret-1',
    'x-title': 'my app 2',
  });
  expect(keys).toEqual(['gate-secret-1']);
  const elsewhere = await load(SERVER + HEADERS, { flags: { baseUrl: 'http://other.test/v1' } });
  expect(elsewhere.endpoint.headers).toBeUndefined();
});

test('a project sets headers only with trust', async () => {
  expect((await load(SERVER, { project: HEADERS })).endpoint.headers).toBeUndefined();
  expect((await load(SERVER, { project: HEADERS, trusted: true })).endpoint.headers).toHaveProperty('x-gate');
});

test('a sub-agent hides the secrets that it was handed', async () => {
  const endpoint = {
    baseUrl: 'http://mine.test/v1?key=in-query-1&api-version=2025-01-01',
    headers: { 'x-gate': 'gate-secret-1' },
  };
  const { settings } = await openSettings({ flags: {}, env: {}, ...folders(), child: { endpoint } });
  expect(settings.keys).toEqual(['gate-secret-1', 'in-query-1']);
});

test('a pasted route is dropped and its query kept, and sampling may be 0', async () => {
  const { endpoint } = await load(
    'model: m\nbase_url: http://a.test/d/chat/completions?v=1/\ntemperature: 0\ntop_p: .9',
  );
  expect(endpoint).toMatchObject({ baseUrl: 'http://a.test/d?v=1/', temperature: 0, topP: 0.9 });
});

test.each([
  ['headers: "X-A: b"', /:1: headers must hold/],
  ['headers:\n  a b: c', /:2: headers.a b is not a header/],
  ['headers:\n  Content-Length: 1', /is not a header/],
  ['headers:\n  a: "b\\nc"', /must be one line/],
  ['temperature: 0,7', /from 0 to 2/],
  ['top_p: 90', /from 0 to 1/],
])('%j is refused', async (text, words) => {
  await expect(load(text)).rejects.toThrow(words);
});

test('a URL from Azure’s portal leads to the API that it serves', () => {
  const origin = 'https://mine.openai.azure.com';
  expect(azureServer(`${origin}/openai/responses?api-version=1`)).toEqual({
    provider: 'openai',
    baseUrl: `${origin}/openai/v1`,
  });
  const baseUrl = `${origin}/openai/deployments/d?api-version=1`;
  expect(azureServer(baseUrl)).toEqual({ provider: 'openai-compatible', baseUrl });
});
