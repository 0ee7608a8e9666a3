import { expect, test } from 'vitest';
import { createSandbox } from '../support/sandbox.ts';
import { openTerminal } from '../support/terminal.ts';

test('baton -r finds a session of another agent and takes it over', async () => {
  const sandbox = createSandbox();
  const sample = sandbox.copyHistories().find(({ agent }) => agent === 'claude');
  sandbox.standIn('claude', '#!/bin/sh\necho "claude $*"\nread -r line\n');
  await sandbox.useModel(() => ({ text: 'Hello.' }));
  const terminal = openTerminal(sandbox, ['-r']);
  await terminal.waitFor('Find sessions:');
  terminal.type(`"${sample.phrase}"`);
  await terminal.waitFor(new RegExp(`1/1 [^]*claude:${sample.id}`));
  terminal.press('enter');
  expect(await terminal.waitFor('claude --resume')).toContain(sample.id);
});

test('Esc in baton -r leaves a new session, with the prompt still unsent', async () => {
  const sandbox = createSandbox();
  await sandbox.useModel(() => ({ text: 'Hello from the model.' }));
  const terminal = openTerminal(sandbox, ['go on', '-r']);
  await terminal.waitFor('No past sessions were found');
  terminal.press('escape');
  expect(await terminal.waitFor('› go on')).not.toContain('Hello from the model.');
  terminal.press('enter');
  await terminal.waitFor('Hello from the model.');
});
