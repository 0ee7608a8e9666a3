import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { locatePaths } from '../../src/config/paths.ts';
import { openHistory } from '../../src/index/history.ts';
import { copySampleHistories } from '../support/sample-histories.ts';
import { createSandbox } from '../support/sandbox.ts';
import { call, firstText, inTurn } from '../support/script.ts';
import { openSession } from '../support/session.ts';

/** Past sessions of every agent, and a `claude` that notes its arguments and fails. */
async function past(main = inTurn('ok')) {
  const sandbox = createSandbox();
  const samples = copySampleHistories(sandbox.home);
  const isQuestion = (request) => firstText(request).startsWith('<record>');
  const model = await sandbox.useModel((request) =>
    isQuestion(request) ? { text: 'It was 42.' } : main(request),
  );
  const log = sandbox.write(join(sandbox.home, 'started'), '');
  return {
    sandbox,
    of: (agent: string) => samples.find((each) => each.agent === agent),
    questions: () => model.requests.filter(isQuestion),
    started: () => sandbox.read(log),
    install: () => sandbox.standIn('claude', `#!/bin/sh\necho "$@" >> ${log}\necho broken >&2\nexit 1\n`),
    open(flags = {}) {
      const history = openHistory(locatePaths(sandbox.env), sandbox.env);
      onTestFinished(() => history.close());
      return openSession(sandbox, flags, { history: async () => history });
    },
  };
}

test('baton answers from the transcript when there can be no fork, and says why', async () => {
  const { sandbox, of, questions, install, started } = await past();
  const { id, phrase, workspace } = of('claude');
  const ask = () => sandbox.run(['session', 'ask', `claude:${id}`, 'why </question>?']);
  expect(await ask()).toMatchObject({
    exitCode: 0,
    stdout: 'It was 42.',
    stderr: 'baton: baton answered from the transcript: Claude Code is not installed.',
  });
  expect(questions()[0].tools).toEqual([]);
  expect(firstText(questions()[0])).toContain(phrase);
  expect(firstText(questions()[0])).toContain('why &lt;/question>?');

  install();
  expect((await ask()).stderr).toMatch(/the fork failed.*broken/);
  expect(started()).toMatch(new RegExp(`--resume=${id} --no-session-persistence.* --fork-session`));
  expect(started()).not.toContain('why');
  rmSync(workspace, { recursive: true });
  expect((await ask()).stderr).toContain('its folder is gone');
  rmSync(join(sandbox.home, '.claude'), { recursive: true });
  expect(await ask()).toMatchObject({
    stdout: 'It was 42.',
    stderr: expect.stringContaining('file is gone'),
  });
});

test('it prints JSON, and names what is missing', async () => {
  const { sandbox, of } = await past();
  const session = `opencode:${of('opencode').id}`;
  const { stdout } = await sandbox.run(['session', 'ask', session, '--json'], { input: 'why?' });
  expect(JSON.parse(stdout)).toEqual({ session, answer: 'It was 42.', by: 'baton', from: 'transcript' });
  expect((await sandbox.run(['session', 'ask', session])).stderr).toContain('There is no question');
  expect((await sandbox.run(['session', 'ask', 'nope', 'why?'])).stderr).toContain(
    'There is no session nope',
  );
  delete sandbox.env.BATON_MODEL;
  delete sandbox.env.BATON_BASE_URL;
  expect(await sandbox.run(['session', 'ask', session, 'why?'])).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining('none is set'),
  });
});

test('the tool asks before it starts an agent, whichever argument names it', async () => {
  const args = { agent: 'baton', question: 'why?', session_id: '' };
  const { of, open, install, started } = await past(inTurn(call('session_ask', args), 'ok'));
  args.session_id = `claude:${of('claude').id}`;
  install();
  const session = await open();
  session.say('go');
  const { question } = await session.seen('question');
  expect(question.title).toContain('That starts claude');
  session.send({ type: 'answer', id: question.id, answer: { type: 'choice', id: 'no' } });
  await session.runsEnded();
  expect(started()).toBe('');
});

test.each([
  ['Agent(claude)', /the rule Agent\(claude\) forbids a fork[^]*It was 42/],
  ['session_read', /rule session_read forbids this/],
])('the tool keeps to the deny rule %s', async (rule, output) => {
  const args = { agent: 'claude', question: 'why?', session_id: '' };
  const { sandbox, of, open, install, started } = await past(inTurn(call('session_ask', args), 'ok'));
  args.session_id = of('claude').id;
  install();
  sandbox.write(join(sandbox.home, '.config/baton/config.yaml'), `permissions:\n  deny: ["${rule}"]\n`);
  const session = await open({ yolo: true });
  session.say('go');
  await session.runsEnded();
  expect(session.items().find(({ type }) => type === 'tool').output).toMatch(output);
  expect(started()).toBe('');
});

test('/ask-session asks for the question, and shows the answer', async () => {
  const { of, open } = await past();
  const session = await open();
  session.slash('ask-session', `pi:${of('pi').id}`);
  const { question } = await session.seen('question');
  session.send({ type: 'answer', id: question.id, answer: { type: 'choice', id: 'ask', text: 'why?' } });
  await session.seen('item', ({ item }) => item.type === 'info' && item.text === 'It was 42.');
});

test('of a long conversation, a small model gets the passage that matches the question', async () => {
  const { sandbox, questions } = await past();
  const lines = Array.from({ length: 600 }, (_, at) => {
    const role = at % 2 ? 'assistant' : 'user';
    const text =
      at === 301 ? `${'So. '.repeat(200)}The zeppelin port is 7741.` : `Turn ${at}. ${'more '.repeat(80)}`;
    const message = { role, content: [{ type: 'text', text }] };
    const place = { uuid: `u${at}`, parentUuid: at ? `u${at - 1}` : null, sessionId: 'long', cwd: '/gone' };
    return JSON.stringify({ type: role, message, timestamp: new Date(at * 1000), ...place });
  });
  sandbox.write(join(sandbox.home, '.claude/projects/-gone/long.jsonl'), `${lines.join('\n')}\n`);
  sandbox.env.BATON_CONTEXT_WINDOW = '8192';
  await sandbox.run(['session', 'ask', 'claude:long', 'What was the zeppelin port?']);
  expect(firstText(questions()[0])).toContain('port is 7741');
  expect(firstText(questions()[0]).length).toBeLessThan(8192 * 4);
});
