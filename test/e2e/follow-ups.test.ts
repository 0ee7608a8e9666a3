import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createSandbox } from '../support/sandbox.ts';
import { call, firstText, inTurn, lastText, occurrences } from '../support/script.ts';
import { openTerminal } from '../support/terminal.ts';
import { stopHosts } from '../support/hosts.ts';

const never = () => new Promise(() => {});
const said = (request) => request.messages.filter(({ role }) => role === 'user').map(({ text }) => text);

/** A reply that comes when the test lets it. */
function gated(reply) {
  const gate = Promise.withResolvers();
  return { reply: () => gate.promise, open: () => gate.resolve(reply) };
}

async function startRun(script, args = []) {
  const sandbox = createSandbox();
  const model = await sandbox.useModel(script);
  const terminal = openTerminal(sandbox, args);
  await terminal.waitFor('scripted');
  await terminal.submit('start');
  await terminal.waitFor(() => model.requests.length > 0);
  return { sandbox, model, terminal };
}

async function queue(terminal, text) {
  terminal.type(text);
  await terminal.waitFor(`› ${text}`);
  terminal.press('tab');
  await terminal.waitFor(`${text} (after this run)`);
}

test('steering follows the results of both running tools, and a queued message waits for the answer', async () => {
  const bash = (word) => ({
    name: 'bash',
    args: { command: `until [ -e go ]; do sleep 0.05; done; echo ${word}` },
  });
  const script = inTurn({ calls: [bash('left'), bash('right')] }, 'First answer.', 'Second answer.');
  const { sandbox, model, terminal } = await startRun(script, ['--approval', 'auto']);
  await terminal.waitFor('ctrl+b to background');
  await queue(terminal, 'afterwards');
  await terminal.submit('use tabs');
  await terminal.waitFor('use tabs (next step)');
  sandbox.write('go', '');

  await terminal.waitFor('Second answer.');
  expect(model.requests[1].messages.slice(2)).toMatchObject([
    { role: 'tool', text: expect.stringContaining('left') },
    { role: 'tool', text: expect.stringContaining('right') },
    { role: 'user', text: 'use tabs' },
  ]);
  expect(said(model.requests[2])).toEqual(['start', 'use tabs', 'afterwards']);
  expect(terminal.scrollback().match(/› use tabs|First answer|afterwards/g)).toEqual([
    '› use tabs',
    'First answer',
    'afterwards',
  ]);
});

test('queued messages are edited and dropped without stopping the run', async () => {
  const first = gated({ text: 'Finished.' });
  const { model, terminal } = await startRun(inTurn(first.reply, 'Did alpha.', 'Did beta.'));
  for (const text of ['alpha', 'beta', 'gamma']) await queue(terminal, text);
  terminal.press('up', 'up', 'enter');
  // Text that comes with an Enter would be taken for a paste.
  await terminal.waitFor('to save');
  terminal.type(' too');
  await terminal.waitFor('› beta too');
  terminal.press('enter');
  await terminal.waitFor('queued 2. beta too');
  terminal.press('up', 'backspace');
  await terminal.waitFor((screen) => !screen.includes('gamma'));
  first.open();

  await terminal.waitFor((screen) => screen.includes('Did beta.') && screen.includes('Ask anything'));
  expect(said(model.requests.at(-1))).toEqual(['start', 'alpha', 'beta too']);
  expect(terminal.scrollback()).toContain('Finished.');
});

test('Esc holds waiting messages, which then go ahead of the next one typed', async () => {
  const { model, terminal } = await startRun(inTurn(never, 'One done.', 'Both done.'));
  await queue(terminal, 'alpha');
  terminal.press('escape');
  await terminal.waitFor((screen) => screen.includes('Interrupted') && screen.includes('held 1. alpha'));
  terminal.type('beta');
  await terminal.waitFor('held messages first');
  expect(model.requests).toHaveLength(1);
  terminal.press('enter');

  await terminal.waitFor('Both done.');
  expect(said(model.requests[1]).join(' ')).toMatch(/start\s+alpha$/);
  expect(said(model.requests[2]).at(-1)).toBe('beta');
});

test('a follow-up survives kill -9, and waits to be sent after --continue', async () => {
  const { sandbox, model, terminal } = await startRun(inTurn(never, 'Picked up.'));
  await queue(terminal, 'alpha');
  // The list shows a message before it is stored; the reply to a later command proves that it has been.
  await terminal.submit('/rename Crash');
  await terminal.waitFor('Renamed');
  terminal.kill('SIGKILL');
  await Promise.all([terminal.exited, stopHosts(sandbox.env)]);

  const resumed = openTerminal(sandbox, ['--continue']);
  await resumed.waitFor('held 1. alpha');
  expect(model.requests).toHaveLength(1);
  resumed.press('enter');
  await resumed.waitFor('Picked up.');
  expect(occurrences(said(model.requests[1]).join(), 'alpha')).toBe(1);
  expect(occurrences(resumed.scrollback(), 'alpha')).toBe(1);
});

test('an approval that appears in mid-sentence approves nothing and keeps the text', async () => {
  const first = gated(call('bash', { command: 'touch approved' }));
  const { sandbox, model, terminal } = await startRun(inTurn(first.reply));
  terminal.type('ye');
  await terminal.waitFor('› ye');
  first.open();
  await terminal.waitFor('esc to refuse');
  await terminal.submit('s 1');

  expect(await terminal.waitFor('queued 1. yes 1')).toContain('esc to refuse');
  expect(existsSync(join(sandbox.workspace, 'approved'))).toBe(false);
  expect(model.requests).toHaveLength(1);
});

test('a child asks under its name, and stopping it withdraws the request and spares the other', async () => {
  const spawn = (task) => ({ name: 'agent_spawn', args: { task, background: true } });
  const other = gated({ text: 'Prices add up.' });
  const { sandbox, terminal } = await startRun((request) => {
    if (firstText(request) === 'Build') return call('bash', { command: 'touch approved' });
    if (firstText(request) === 'Audit') return other.reply();
    if (lastText(request) === 'start') return { calls: [spawn('Build'), spawn('Audit')] };
    return { text: lastText(request).includes('Prices add up.') ? 'The audit is in.' : 'Waiting.' };
  });
  await terminal.waitFor(
    (screen) => screen.includes('baton#1: Run') && screen.includes('parked on 2 agents'),
  );
  terminal.press('ctrl+o');
  await terminal.waitFor('› baton#1');
  terminal.press('ctrl+x');
  await terminal.waitFor(/baton#1 +stopped/);
  terminal.press('ctrl+o');

  const screen = await terminal.waitFor('parked on 1 agent');
  expect(screen).not.toContain('esc to refuse');
  other.open();
  await terminal.waitFor('The audit is in.');
  expect(existsSync(join(sandbox.workspace, 'approved'))).toBe(false);
});
