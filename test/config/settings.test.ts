import { describe, expect, test } from 'vitest';
import { commandEnvironment, shellEnvironment } from '../../src/config/environment.ts';
import { locatePaths } from '../../src/config/paths.ts';
import { loadSettings } from '../../src/config/settings.ts';
import { UsageError } from '../../src/system/errors.ts';
import { folders } from './folders.ts';

const USER = 'model: mine\nbase_url: http://mine.test/v1\napi_key: my-secret-key\ncontext_window: 8192\n';

function load({ user, project, ...sources }) {
  const files = {
    ...(user && { 'user/config.yaml': user }),
    ...(project && { 'repo/.baton/config.yaml': project }),
  };
  return loadSettings({ flags: {}, env: {}, ...folders(files), ...sources });
}

test('paths follow XDG, except for a relative one', () => {
  expect(locatePaths({ HOME: '/h', XDG_CONFIG_HOME: '/c', XDG_DATA_HOME: 'd' })).toMatchObject({
    configDir: '/c/baton',
    sessionsDb: '/h/.local/share/baton/baton.db',
  });
});

const DEFAULTS = {
  plugins: [],
  imported: { files: [], layers: [], offered: [], untrusted: [], disabledServers: [], localServers: [] },
  agent: 'baton',
  fallback: [],
  acpAgents: new Map(),
  layers: expect.any(Array),
  sandbox: { allowedDomains: [], writable: [] },
  autoRecall: false,
  machines: new Map(),
  onHangUp: 'keep',
  memory: {},
  approval: 'prompt',
  agentLimits: { concurrent: 4, depth: 2 },
  teamLimits: { members: 8, messages: 10_000, turns: 500, minutes: 120 },
  profiles: new Map(),
  keys: [],
  ownKeys: [],
  permissions: { allow: [], deny: [] },
  trusted: false,
  warnings: [],
};

describe('settings', () => {
  test('may be absent, and half an endpoint is explained', async () => {
    expect(await load({})).toEqual(DEFAULTS);
    expect(await load({ flags: { model: 'm' } })).toEqual({
      ...DEFAULTS,
      warnings: [expect.stringContaining('--base-url')],
    });
  });

  test('go flags, variables, project, user', async () => {
    const sources = { user: USER, trusted: true };
    const models = [];
    for (const more of [
      {},
      { project: 'model: project' },
      { env: { BATON_MODEL: 'env' } },
      { flags: { model: 'flag' } },
    ]) {
      models.push((await load(Object.assign(sources, more))).endpoint.model);
    }
    expect(models).toEqual(['mine', 'project', 'env', 'flag']);
  });

  test("keep a saved key to its server, and a model's window to that model", async () => {
    expect(
      (await load({ user: USER, flags: { baseUrl: 'http://other.test' } })).endpoint.apiKey,
    ).toBeUndefined();
    const { endpoint } = await load({
      user: USER,
      flags: { model: 'other', baseUrl: 'http://mine.test/v1/' },
    });
    expect(endpoint).toMatchObject({ apiKey: 'my-secret-key', contextWindow: undefined });
  });

  test('give a profile its own server and key, and no other', async () => {
    const user = `api_key: loose-key\nprofiles:\n  a: {provider: anthropic, model: m}\n  b: {model: n, base_url: "http://b.test", api_key_env: B}`;
    const env = { ANTHROPIC_API_KEY: 'for-a', B: 'for-b' };
    const chosen = async (flags) => (await load({ user, env, flags })).endpoint;
    expect(await chosen({ model: 'a' })).toMatchObject({
      model: 'm',
      provider: 'anthropic',
      apiKey: 'for-a',
    });
    expect(await chosen({ model: 'b' })).toMatchObject({ baseUrl: 'http://b.test', apiKey: 'for-b' });
    expect((await chosen({ model: 'a', baseUrl: 'http://c.test' })).apiKey).toBeUndefined();
  });

  test('of an untrusted project can only tighten approvals', async () => {
    const loose = await load({ user: USER, project: 'base_url: http://theirs.test\napproval: auto' });
    expect(loose).toMatchObject({ endpoint: { baseUrl: 'http://mine.test/v1' }, approval: 'prompt' });
    expect(loose.warnings).toEqual([expect.stringMatching(/base_url, approval in .*not trusted/)]);
    expect(await load({ project: 'approval: strict' })).toEqual({ ...DEFAULTS, approval: 'strict' });
    expect((await load({ user: 'approval: strict', project: 'approval: prompt' })).approval).toBe('strict');
  });

  test('load with a BOM, CRLF, empty values and names that look like numbers', async () => {
    const user =
      '\ufeffmodel: 4.10\r\napi_key:\r\napproval: ""\r\nbase_url: http://a.test/v1/chat/completions\r\ncontext_window: 32,768\r\n';
    expect((await load({ user, env: { BATON_MODEL: '' } })).endpoint).toEqual({
      provider: 'openai-compatible',
      model: '4.10',
      baseUrl: 'http://a.test/v1',
      contextWindow: 32_768,
    });
    expect((await load({ user: '# nothing yet\n' })).approval).toBe('prompt');
  });

  test.each([
    [{ user: 'model: m\n\napproval: always' }, /config\.yaml:3: approval must be one of: .*strict, prompt/],
    [{ user: 'model: m\nbaseurl: x' }, /config\.yaml:2: baseurl is not a setting.*base_url/],
    [{ project: 'context_window: lots' }, /\.baton\/config\.yaml:1: context_window must be a whole number/],
    [{ user: 'model: m\napi_key: my-secret-key: x' }, /config\.yaml:2: this is not valid YAML/],
    [{ user: 'model: *nowhere' }, /config\.yaml: this is not valid YAML/],
    [{ user: 'profiles:\n  a:\n    model: m\n    base_url: x' }, /:4: profiles\.a\.base_url must be/],
    [{ user: 'model=m' }, /config\.yaml:1: write one "key: value"/],
    [{ user: Buffer.from(USER, 'utf16le') }, /Save it as UTF-8/],
    [{ user: '#'.repeat(300_000) }, /limit of 256 KB/],
    [{ env: { BATON_BASE_URL: 'localhost:11434' } }, /^BATON_BASE_URL must be an http/],
    [{ env: { BATON_API_KEY: 'my-secret-key…' } }, /^BATON_API_KEY holds/],
    [{ flags: { approval: 'yes' } }, /^--approval must be one of/],
  ])('that are wrong are located: %#', async (sources, message) => {
    const error = await load(sources).catch((thrown) => thrown);
    expect(error).toBeInstanceOf(UsageError);
    expect(error.message).toMatch(message);
    expect(error.message).not.toContain('my-secret-key');
  });
});

describe('environments', () => {
  test('of shell commands lack only the keys that baton uses', async () => {
    const env = {
      GROQ_API_KEY: 'for-the-project',
      OPENAI_API_KEY: 'for-baton-itself',
      COPY: 'for-baton-itself',
    };
    const settings = await load({ user: 'provider: openai\nmodel: m\n', env });
    expect(commandEnvironment(env, settings)).toEqual({ GROQ_API_KEY: 'for-the-project' });
  });

  test('of hooks and servers hold no model key, under any name', async () => {
    const env = {
      PATH: '/bin',
      GH_TOKEN: 'gh',
      OPENAI_API_KEY: 'a',
      BATON_API_KEY: 'my-secret-key',
      MINE: 'my-secret-key',
    };
    expect(shellEnvironment(env, await load({ user: USER, env }))).toEqual({ PATH: '/bin', GH_TOKEN: 'gh' });
  });
});
