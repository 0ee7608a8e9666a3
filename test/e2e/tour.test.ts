import { expect, test } from 'vitest';
import { createSandbox } from '../support/sandbox.ts';
import { call, firstText, inTurn, occurrences } from '../support/script.ts';
import { openTerminal } from '../support/terminal.ts';

const CLAUDE = `#!/bin/sh
echo "claude $* in $PWD"
read -r line
echo "claude heard: $line"
`;

test('talk, follow up, delegate, find a past session, take it over, and continue', async () => {
  const sandbox = createSandbox();
  const samples = sandbox.copyHistories();
  sandbox.standIn('claude', CLAUDE);
  sandbox.write('cart.ts', 'export const total = 1;\n');

  const childMayFinish = Promise.withResolvers<void>();
  const parent = inTurn(
    {
      calls: [
        { name: 'glob', args: { pattern: '*.ts' } },
        { name: 'grep', args: { pattern: 'total' } },
        { name: 'read', args: { path: 'cart.ts' } },
      ],
    },
    call('edit', { path: 'cart.ts', old_text: '1', new_text: '2' }),
    call('write', { path: 'NOTES.md', content: 'fixed\n' }),
    call('bash', { command: 'touch built' }),
    call('agent_spawn', { task: 'Audit the prices', background: true }),
    'The total is **fixed**, and an audit is under way.',
    'It is still running.',
    'The audit found nothing.',
  );
  const model = await sandbox.useModel(async (request) => {
    if (firstText(request) !== 'Audit the prices') return parent(request);
    await childMayFinish.promise;
    return { text: 'All prices add up.' };
  });

  const terminal = openTerminal(sandbox);
  await terminal.waitFor('scripted');
  await terminal.submit('fix the total');
  for (const asked of ['Edit cart.ts', 'Write NOTES.md', 'touch built']) {
    await terminal.waitFor((screen) => screen.includes(asked) && screen.includes('enter to confirm'));
    terminal.press('enter');
  }

  const parked = await terminal.waitFor('parked on 1 agent');
  expect(parked).toContain('The total is fixed, and an audit is under way.');
  expect(parked).toMatch(/baton#1.*Audit the prices/);
  expect(sandbox.read('cart.ts')).toBe('export const total = 2;\n');
  expect([sandbox.read('NOTES.md'), sandbox.read('built')]).toEqual(['fixed\n', '']);
  for (const tool of ['Find files', 'Search', 'Read', 'Edit', 'Write', 'Run']) {
    expect(occurrences(terminal.scrollback(), `✓ ${tool} `), tool).toBe(1);
  }
  expect(occurrences(terminal.scrollback(), '○ Start agent ')).toBe(1);

  await terminal.submit('how is the audit going?');
  await terminal.waitFor('It is still running.');
  childMayFinish.resolve();
  await terminal.waitFor('The audit found nothing.');
  expect(occurrences(JSON.stringify(model.requests.at(-1).messages), 'All prices add up.')).toBe(1);

  const { id, workspace, phrase } = samples.find((sample) => sample.agent === 'claude');
  await terminal.submit(`/find-sessions ${phrase}`);
  await terminal.waitFor(/› claude /);
  terminal.press('enter');
  await terminal.waitFor((screen) => screen.replaceAll('\n', '').includes(`--resume ${id} in ${workspace}`));
  terminal.type('every key arrives\r');
  await terminal.waitFor(/claude heard: every key arrives[^]*Took over/);

  await terminal.submit('/quit');
  expect((await terminal.exited).exitCode).toBe(0);
  expect(terminal.raw()).not.toContain('\x1b[3J');

  const resumed = openTerminal(sandbox, ['--continue']);
  await resumed.waitFor('Took over');
  for (const said of ['› fix the total', 'how is the audit going?', 'The audit found nothing.']) {
    expect(occurrences(resumed.scrollback(), said), said).toBe(1);
  }
});

test('with no model set, the interface opens on the picker', async () => {
  const terminal = openTerminal(createSandbox());
  expect(await terminal.waitFor('Where does your model run?')).toContain('Ollama');
});
