import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { execaSync } from 'execa';
import { expect, test } from 'vitest';
import { OutputSchema } from '../../src/cli/headless/output-schema.ts';
import { family, spawns } from '../agents/family.ts';
import { fakeAgent } from '../engine/vendor/fake-agent.ts';
import { createSandbox } from '../support/sandbox.ts';
import { call, inTurn } from '../support/script.ts';
import { openSession } from '../support/session.ts';

async function answering(...replies) {
  const sandbox = createSandbox();
  const model = await sandbox.useModel(inTurn(...replies));
  const schema = { type: 'object', properties: { n: { type: 'integer' } }, required: ['n'] };
  sandbox.write('schema.json', `\uFEFF${JSON.stringify(schema)}\r\n`);
  return { sandbox, model, made: (name) => existsSync(join(sandbox.workspace, name)) };
}

test.each([
  [call('write', { path: 'made', content: 'x' })],
  [call('bash', { command: `touch made "it's" && rm "it's"` })],
  [call('bash', { command: 'for f in made; do touch $f; done' })],
])('the --allow that a refusal names permits the call, for one run: %j', async (reply) => {
  const { sandbox, made } = await answering(reply, 'done', reply, 'done', reply, 'done');
  const refused = await sandbox.run(['run', 'go']);
  expect([refused.exitCode, made('made')]).toEqual([3, false]);
  const advice = /add (--allow .*)/.exec(refused.stderr)[1];
  const flags = execaSync('sh', ['-c', `printf '%s\\n' ${advice}`]).stdout.split('\n');
  expect((await sandbox.run(['run', ...flags, 'go'])).exitCode).toBe(0);
  expect(made('made')).toBe(true);
  rmSync(join(sandbox.workspace, 'made'));
  expect((await sandbox.run(['run', 'go'])).exitCode).toBe(3);
});

test('--deny outranks --allow and --yolo, and a malformed rule is refused', async () => {
  const { sandbox, made } = await answering(call('bash', { command: 'touch made' }), 'done');
  const { stderr } = await sandbox.run(['run', '--yolo', '--allow', 'bash', '--deny', 'bash(touch:*)', 'go']);
  expect(stderr).toContain('No --allow outranks it');
  expect(made('made')).toBe(false);
  expect(await sandbox.run(['run', '--deny', 'bash(', 'go'])).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining('--deny'),
  });
});

test('rules hold in a host, and cannot be given to one that is live', async () => {
  const { sandbox, made } = await answering(
    call('bash', { command: 'touch made' }),
    () => new Promise(() => {}),
  );
  const { stdout: id } = await sandbox.run(['run', '--detach', '--allow', 'bash(touch:*)', 'go']);
  await expect.poll(() => made('made'), { timeout: 10_000 }).toBe(true);
  const again = await sandbox.run(['run', '--detach', '-r', id, '--deny', 'bash', 'more']);
  await sandbox.run(['session', 'stop', id]);
  expect(again.stderr).toContain('That session is live');
});

test('-p sends a wrong answer back, and prints only the valid value', async () => {
  const { sandbox, model } = await answering('{"n": "one"}', 'Here [1]:\n```json\n{"n": 1}\n```\nDone.');
  const flags = ['--output-schema', 'schema.json', '--append-system-prompt', 'Be terse.'];
  expect(await sandbox.run(['-p', 'find', ...flags])).toMatchObject({ exitCode: 0, stdout: '{"n":1}' });
  expect(JSON.stringify(model.requests[0])).toContain('Be terse.');
  expect(JSON.stringify(model.requests[1])).toContain('/n must be integer');
});

test('--output-schema gives up with 1, and a bad schema exits with 2', async () => {
  const { sandbox, model } = await answering('no', 'So: {"a": {"n": 1}}', '{"a": {"n": 1}', 'never asked');
  const args = ['run', '--output-schema', 'schema.json', 'go'];
  expect(await sandbox.run(args)).toMatchObject({ exitCode: 1, stdout: '' });
  expect(model.requests).toHaveLength(3);
  sandbox.write('schema.json', '{"type": "text"}');
  expect(await sandbox.run(args)).toMatchObject({ exitCode: 2, stderr: expect.stringContaining('type') });
});

test('--output-schema keeps every digit of a large number', async () => {
  const { sandbox } = await answering('{ "n": 12345678901234567890,\n "s": "a \\" \u202e" }');
  const { stdout } = await sandbox.run(['run', '--output-schema', 'schema.json', 'go']);
  expect(stdout).toMatch(/^\{"n":12345678901234567890,"s":"a \\" \\u202e"\}$/i);
});

test.each([
  ['{"name": "verdict", "description": "x", "schema": {"type": "object"}}', 'would accept any answer'],
  ['{"ok": true}', 'would accept any answer'],
  ['type: object', 'it is not JSON'],
  ['{"items": [{"type": "string"}]}', /json: \/items must be [^/]*read as draft 2020-12/],
  [`${'{"items":'.repeat(5000)}{}${'}'.repeat(5000)}`, 'nested too deeply'],
])('a file that cannot check an answer is refused: %#', async (text, cause) => {
  await expect(OutputSchema.read(createSandbox().write('schema.json', text))).rejects.toThrow(cause);
});

test.each([
  [String.raw`^[a-z\_]+\:\d$`, 'a_b:1'],
  [String.raw`^[\w-.]+$`, 'a-b.c'],
  [String.raw`^\p{L}+$`, 'été'],
])('a pattern may be written with or without Unicode mode in mind: %s', async (pattern, text) => {
  const file = createSandbox().write('schema.json', JSON.stringify({ type: 'string', pattern }));
  const schema = await OutputSchema.read(file);
  expect(schema.check(`"${text}"`)).toEqual({ json: `"${text}"` });
  expect(schema.check('"!"')).toEqual({ faults: expect.stringContaining('must match pattern') });
});

test('the advice for a search beside a deny rule names the command, not the whole shell', async () => {
  const { sandbox } = await answering(call('bash', { command: 'grep -r KEY .' }), 'done');
  const { stderr } = await sandbox.run(['run', '--deny', 'read(.env)', 'go']);
  expect(stderr).toContain("add --allow 'bash(grep:*)'");
});

test('another vendor’s agent gets no mention of a denied file', async () => {
  const seen = fakeAgent();
  const sandbox = createSandbox();
  for (const name of ['.env', 'notes.txt']) sandbox.write(name, 'x');
  const session = await openSession(sandbox, { agent: 'fake', deny: ['read(.env)'] });
  const mentions = ['@notes.txt', '@.env', '@"./.env"', '@.env#L1-2', "@.env'"];
  for (const [at, mention] of mentions.entries()) {
    session.say(`see ${mention}`, { when: 'after-run' });
    await expect.poll(() => seen.turns[at]).toContain(`see ${at === 0 ? '' : '\\'}${mention}`);
  }
});

test('a sub-agent is held to the rules', async () => {
  const { sandbox, requestsOf } = await family({
    go: inTurn(spawns({ task: 'child' }), 'waiting', 'done'),
    child: inTurn(call('bash', { command: 'touch made' }), 'gave up'),
  });
  await sandbox.run(['run', '--yolo', '--deny', 'bash(touch:*)', 'go']);
  expect(JSON.stringify(requestsOf('child').at(-1))).toContain('bash(touch:*) forbids');
});

test('another vendor’s agent gets the appended prompt once', async () => {
  const seen = fakeAgent();
  const session = await openSession(createSandbox(), { agent: 'fake', appendSystemPrompt: 'Be terse.' });
  session.say('one');
  await session.seen('run-end');
  session.say('two');
  await expect.poll(() => seen.turns.map((text) => text.includes('Be terse.'))).toEqual([true, false]);
});
