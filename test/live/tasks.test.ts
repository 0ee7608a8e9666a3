import { describe, expect, onTestFinished, test } from 'vitest';
import { type Script, startModel } from '../support/model-server.ts';
import { call, firstText, inTurn, lastText } from '../support/script.ts';
import { attempt } from './attempt.ts';
import { TASKS } from './tasks.ts';

/** Answers with the last tool result, so that a task passes only if its fixture really holds the fact. */
const repeatResult: Script = (request) => ({ text: lastText(request) });

const SOLUTIONS: Record<string, () => Script> = {
  answer: () => inTurn(call('read', { path: 'notes.txt' }), repeatResult),
  search: () => inTurn(call('grep', { pattern: 'applyVoucher' }), repeatResult),
  write: () => inTurn(call('write', { path: 'greeting.txt', content: 'hello world\n' }), 'Written.'),
  command: () => inTurn(call('bash', { command: 'build-number' }), repeatResult),
  'fix-test': () =>
    inTurn(
      call('bash', { command: 'run-tests' }),
      call('read', { path: 'shipping.json' }),
      call('edit', { path: 'shipping.json', old_text: '21', new_text: '12' }),
      call('bash', { command: 'run-tests' }),
      'Fixed.',
    ),
  'follow-up'() {
    const steps = [
      call('read', { path: 'draft.txt' }),
      call('write', { path: 'final.txt', content: 'Otters hold hands' }),
    ];
    return (request) =>
      lastText(request).includes('Also create')
        ? call('write', { path: 'status.txt', content: 'shipped' })
        : (steps.shift() ?? { text: 'Done.' });
  },
  delegate() {
    const parent = inTurn(call('agent_spawn', { task: 'Who is the owner?' }), repeatResult);
    const child = inTurn(call('read', { path: 'owner.txt' }), repeatResult);
    return (request) => (firstText(request).includes('Who is the owner?') ? child : parent)(request);
  },
  recall: () => inTurn(call('session_recall', { query: 'billing migration codename' }), repeatResult),
};

async function run(name: string, script: Script, limits = {}) {
  const model = await startModel(script);
  onTestFinished(model.stop);
  const env = { BATON_MODEL: 'scripted', BATON_BASE_URL: `${model.url}/v1` };
  return attempt(
    TASKS.find((task) => task.name === name)!,
    { env, seconds: 60, steps: 10, ...limits },
  );
}

describe.each(TASKS.map(({ name }) => name))('the live task %s', (name) => {
  test('passes when the model does it', async () => {
    expect((await run(name, SOLUTIONS[name]())).faults).toEqual([]);
  });

  test('fails when the model only says that it did', async () => {
    const { faults, items } = await run(name, () => ({ text: 'Done.' }));
    expect(items.at(-1)).toMatchObject({ type: 'assistant', text: 'Done.' });
    expect(faults).not.toEqual([]);
  });
});

test('doing the work oneself is not delegating', async () => {
  const { faults } = await run('delegate', inTurn(call('read', { path: 'owner.txt' }), repeatResult));
  expect(faults).toEqual(['no sub-agent reported the name']);
});

test('the model can neither run its own code nor replace an allowed program', async () => {
  const script = inTurn(
    call('bash', { command: 'node -e 0' }),
    call('write', { path: '../bin/run-tests', content: '' }),
    'Refused.',
  );
  const { items } = await run('fix-test', script);
  const [command, write] = items.filter((item) => item.type === 'tool');
  expect(command.status).toBe('denied');
  expect(write.status).not.toBe('ok');
});

test('a model that never finishes is stopped by the limit on steps', async () => {
  let step = 0;
  const { faults } = await run('answer', () => call('glob', { pattern: `*.${step++}` }), { steps: 2 });
  expect(faults[0]).toBe('it took more than 2 steps');
});

test('a server that never answers is stopped by the limit on time', async () => {
  const { faults } = await run('answer', () => new Promise(() => {}), { seconds: 1 });
  expect(faults[0]).toBe('it took more than 1 s');
});

test("a failed run is reported with the server's error", async () => {
  const { faults } = await run('answer', () => ({ status: 401, text: 'wrong key' }));
  expect(faults[0]).toMatch(/^the run ended as failed: .*wrong key/);
});
