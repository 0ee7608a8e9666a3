import { rmSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { locatePaths } from '../../../src/config/paths.ts';
import { openHistory } from '../../../src/index/history.ts';
import { createTakeover } from '../../../src/session/takeover/takeover.ts';
import { createSandbox } from '../../support/sandbox.ts';

function setUp({ program = '', answer = { type: 'dismissed' }, attached = true } = {}) {
  const sandbox = createSandbox();
  const sample = sandbox.copyHistories().find((each) => each.phrase === 'crème brûlée');
  const env = { ...sandbox.env, PATH: sandbox.env.PATH.split(':')[0] };
  if (program !== null) sandbox.standIn('claude', `#!/bin/sh\necho "$(pwd -P) $*" > "$HOME/ran"\n${program}`);
  const history = openHistory(locatePaths(env), env);
  onTestFinished(() => history.close());

  const log = [];
  const host = {
    info: { workspace: sandbox.workspace },
    emit: (event) => log.push(event.type),
    tell: (text) => log.push(text),
    ask: async (question) => (log.push(question.body), answer),
  };
  const terminal = attached
    ? { lend: (borrow) => (log.push('lent'), borrow().finally(() => log.push('back'))) }
    : undefined;
  const takeover = createTakeover({ host, history, terminal, env });
  const run = () => takeover.run({ agent: 'claude', id: sample.id.slice(0, 8) });
  return { sandbox, sample, history, log, run, ran: () => sandbox.read(`${sandbox.home}/ran`).trim() };
}

test('resumes once, in the workspace, then says so and indexes what was added', async () => {
  const rename = `echo '{"type":"custom-title","customTitle":"Quince"}' >> "$file"`;
  const { sample, history, log, run, ran } = setUp({
    program: `for file in "$HOME"/.claude/projects/*/"$2".jsonl; do ${rename}; done`,
  });
  await Promise.all([run(), run()]);
  expect(ran()).toBe(`${sample.workspace} --resume ${sample.id}`);
  expect(log).toEqual(['takeover', 'lent', 'back', expect.stringMatching(/^Took over Claude Code session/)]);
  await expect.poll(() => history.search({ text: 'quince', limit: 5 })).toHaveLength(1);
});

test('reports an agent that failed', async () => {
  const { log, run } = setUp({ program: 'exit 3' });
  await run();
  expect(log.at(-1)).toContain('claude exited with code 3');
});

test('says how to install a missing agent, and keeps the terminal', async () => {
  const { log, run } = setUp({ program: null });
  await run();
  expect(log).toEqual([expect.stringContaining('npm install -g @anthropic-ai/claude-code')]);
});

test('offers another folder when the workspace is gone', async () => {
  const { sandbox, sample, log, run, ran } = setUp({ answer: { type: 'choice', id: 'here' } });
  rmSync(sample.workspace, { recursive: true });
  await run();
  expect(log[0]).toBe(`The folder ${sample.workspace} does not exist.`);
  expect(ran()).toBe(`${sandbox.workspace} --resume ${sample.id}`);
});

test('gives the command when there is no terminal', async () => {
  const { sample, log, run } = setUp({ attached: false });
  await run();
  expect(log).toEqual([expect.stringContaining(`cd '${sample.workspace}' && claude --resume ${sample.id}`)]);
});
