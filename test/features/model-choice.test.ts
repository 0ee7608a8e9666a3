import { mkdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { locatePaths } from '../../src/config/paths.ts';
import { finish, serve as serveRoutes, sse, delta } from '../model/harness.ts';
import { startModel } from '../support/model-server.ts';
import { createSandbox } from '../support/sandbox.ts';
import { openSession } from '../support/session.ts';

const KEY = 'sk-0123456789-secret';
const TERMINAL = { terminal: {} };

async function serve(script = () => ({ text: 'hi' })) {
  const model = await startModel(script);
  onTestFinished(model.stop);
  return { ...model, base: `${model.url}/v1` };
}

function write(path: string, text: string) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text);
}

function sandboxWith(config?: string) {
  const sandbox = createSandbox();
  const { configFile } = locatePaths(sandbox.env);
  if (config) write(configFile, config);
  return { ...sandbox, configFile };
}

/** Answers the open question with this title; without an id, dismisses it. */
async function answer(session, title: string, id?: string, text?: string) {
  const isOpen = ({ id: asked }) => !session.all('question-closed').some((closed) => closed.id === asked);
  const { question } = await session.seen(
    'question',
    (e) => e.question.title.includes(title) && isOpen(e.question),
  );
  session.send({
    type: 'answer',
    id: question.id,
    answer: id ? { type: 'choice', id, text } : { type: 'dismissed' },
  });
  return question;
}

test('the picker recovers from a missing key, saves it privately and sends the waiting message', async () => {
  const server = await serve(({ headers }) =>
    headers.authorization === `Bearer ${KEY}` ? { text: 'hi' } : { status: 401, text: 'no key' },
  );
  const sandbox = sandboxWith();
  const session = await openSession(sandbox, {}, TERMINAL);
  session.say('early');
  await answer(session, 'Where', 'url');
  await answer(session, 'URL', 'url', server.base);
  await answer(session, 'Which model', 'model:scripted');
  await answer(session, 'did not answer', 'key');
  await answer(session, 'API key', 'key', KEY);
  await answer(session, 'Which model', 'model:scripted');
  await session.runsEnded();

  expect(JSON.stringify(server.requests.at(-1).raw)).toContain('early');
  expect(readFileSync(sandbox.configFile, 'utf8')).toMatch(new RegExp(`^model: custom\n[^]*api_key: ${KEY}`));
  expect(statSync(sandbox.configFile).mode & 0o777).toBe(0o600);
  expect(JSON.stringify(session.events)).not.toContain(KEY);
});

test('the picker and doctor say when the window is too small, and the picker can look again', async () => {
  const loaded = { name: 'm', context_length: 4096 };
  const routes = { '/v1/models': { data: [{ id: 'm' }] }, '/api/ps': { models: [loaded] } };
  const origin = await serveRoutes(({ url }, response) =>
    response.end(JSON.stringify(routes[url]) ?? sse(delta({ content: 'OK' }), finish())),
  );
  const sandbox = sandboxWith();
  const env = { BATON_BASE_URL: `${origin}/v1`, BATON_MODEL: 'm', PATH: sandbox.workspace };
  expect(await sandbox.run(['doctor'], { env })).toMatchObject({
    exitCode: 1,
    stdout: expect.stringMatching(/✗ m has a window of 4,096/),
  });

  const session = await openSession(sandbox, {}, TERMINAL);
  session.say('early');
  await answer(session, 'Where', 'url');
  await answer(session, 'URL', 'url', `${origin}/v1`);
  await answer(session, 'Which model', 'model:m');
  await session.seen('question', ({ question }) => question.body?.includes('OLLAMA_CONTEXT_LENGTH'));
  loaded.context_length = 32_768;
  await answer(session, 'not ready', 'again');
  await session.runsEnded();
  expect(readFileSync(sandbox.configFile, 'utf8')).toContain(origin);
});

test('the picker asks Azure’s customer for a resource, a key and a deployment', async () => {
  const server = await serve();
  const sandbox = sandboxWith();
  const session = await openSession(sandbox, {}, TERMINAL);
  session.say('early');
  await answer(session, 'Where', 'azure');
  await answer(session, 'Azure resource', 'url', `${server.url}/`);
  await answer(session, 'API key', 'key', KEY);
  await answer(session, 'Which model', 'typed', 'prod');
  await session.runsEnded();
  expect(readFileSync(sandbox.configFile, 'utf8')).toContain(
    `provider: openai\n    base_url: ${server.url}/openai/v1\n    model: prod`,
  );
});

test('a message sent with no model waits for one', async () => {
  const server = await serve();
  const session = await openSession(
    sandboxWith(`profiles:\n  a: {model: m, base_url: "${server.base}"}`),
    {},
    TERMINAL,
  );
  await answer(session, 'Where');
  await session.seen('status', ({ status }) => status.state === 'idle');
  session.say('keep me');
  await session.runsEnded();
  session.slash('model', 'a');
  await session.runsEnded(2);
  expect(JSON.stringify(server.requests[0].raw)).toContain('keep me');
});

test('/model crosses providers without the old key, and a resumed session keeps the choice', async () => {
  const [first, second] = [await serve(), await serve()];
  const sandbox = sandboxWith(
    `model: one\nbase_url: ${first.base}\napi_key: ${KEY}\nprofiles:\n  other: {provider: anthropic, model: two, base_url: "${second.base}"}`,
  );
  const session = await openSession(sandbox);
  session.say('a');
  await session.runsEnded();
  session.slash('model', 'other');
  await session.close();

  const resumed = await openSession(sandbox, { continue: true });
  resumed.say('b');
  await resumed.runsEnded();
  expect(resumed.all('session-info').at(-1).info.model).toBe('two');
  expect(second.requests).toMatchObject([{ api: 'anthropic', raw: { model: 'two' } }]);
  expect(JSON.stringify(second.requests)).not.toContain(KEY);
});

test('a key that a command prints reaches neither the client nor the model', async () => {
  const sandbox = sandboxWith(`api_key: ${KEY}`);
  const calls = [{ name: 'bash', args: { command: `cat ${sandbox.configFile}` } }];
  const model = await sandbox.useModel(() => (model.requests.length === 1 ? { calls } : { text: 'done' }));
  const session = await openSession(sandbox, { yolo: true });
  session.say('go');
  await session.runsEnded();
  expect(JSON.stringify(model.requests[1].raw)).toContain('api_key: [hidden key]');
  expect(JSON.stringify(session.events)).not.toContain(KEY);
});

test('trust is asked for once, applies at once, and is not assumed headless', async () => {
  const sandbox = sandboxWith();
  const model = await sandbox.useModel(() => ({ text: 'hi' }));
  write(join(sandbox.workspace, '.baton/agents/auditor.md'), '---\ndescription: audits\n---\n');
  async function knowsAuditor(session) {
    const ended = session.all('run-end').length;
    session.say('go');
    await session.runsEnded(ended + 1);
    return JSON.stringify(model.requests.at(-1).raw).includes('auditor');
  }
  expect(await knowsAuditor(await openSession(sandbox, { trust: true }))).toBe(true);
  expect(await knowsAuditor(await openSession(sandbox))).toBe(false);

  const first = await openSession(sandbox, {}, TERMINAL);
  expect((await answer(first, 'Trust', 'no')).body).toContain('auditor');
  expect(await knowsAuditor(first)).toBe(false);

  const second = await openSession(sandbox, {}, TERMINAL);
  expect(await knowsAuditor(second)).toBe(false);
  second.slash('trust');
  await answer(second, 'Trust', 'yes');
  await second.seen('item', ({ item }) => item.text?.includes('is trusted'));
  expect(await knowsAuditor(second)).toBe(true);
  expect(await knowsAuditor(await openSession(sandbox))).toBe(true);
});
