import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { call, inTurn } from '../support/script.ts';
import { openTerminal } from '../support/terminal.ts';
import { releasedHome, timesSent } from './home.ts';

test('/redo and /undo restore edited, created and deleted files', async () => {
  const { resume, read, workspace } = await releasedHome();
  const contents = () =>
    ['cart.js', 'old.txt', 'new.txt', 'extra.txt'].map(
      (name) => existsSync(join(workspace, name)) && read(name),
    );
  const baton = await resume('undo');

  baton.slash('redo');
  await expect.poll(baton.told).toContain('Redid "Add an extra file."');
  expect(contents()).toEqual(['export const total = 2;\n', false, 'Fresh notes\n', 'Extra\n']);

  baton.slash('undo');
  await expect.poll(baton.told).toContain('Undid "Add an extra file."');

  // The released build did not record who made a change, so baton asks first.
  baton.slash('undo');
  await expect.poll(() => baton.last('question')?.question.body).toContain('old.txt');
  const { id } = baton.last('question').question;
  baton.send({ type: 'answer', id, answer: { type: 'choice', id: 'overwrite' } });
  await expect.poll(baton.told).toContain('Undid "Tidy the cart.": 3 files');
  expect(contents()).toEqual(['export const total = 1;\n', 'Obsolete notes\n', false, false]);
});

test('settings, trust, saved rules and memory apply to a new session', async () => {
  const { rpc, model } = await releasedHome(
    inTurn(
      call('bash', { command: 'truncate -s 0 plan.md' }),
      call('bash', { command: 'shred plan.md' }),
      'Done.',
    ),
  );
  const baton = await rpc();
  // The project's own settings ask for this mode, and count only if it is trusted.
  expect(baton.last('session').info.approval).toBe('edits');

  await baton.say('How do invoices round?');
  expect(baton.all('question')).toEqual([]);
  expect(baton.items().filter(({ type }) => type === 'tool')).toMatchObject([
    { status: 'ok' },
    { status: 'denied' },
  ]);
  const [request] = model.requests;
  expect(request.raw.model).toBe('scripted');
  expect(request.system).toContain('Prefers British spelling');
  expect(request.system).toContain('Invoices round half to even');
  expect(timesSent(request, 'The auditors asked for it.')).toBe(1);
});

test('Up brings back an earlier prompt', async () => {
  const terminal = openTerminal(await releasedHome());
  await terminal.waitFor('scripted');
  // The history loads after the first frame.
  await expect
    .poll(() => {
      terminal.press('up');
      return terminal.screen();
    })
    .toContain('The quokka password is private.');
});
