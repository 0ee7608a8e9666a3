import { appendFileSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { loadPrompts, savePrompt } from '../../../src/cli/composer/prompt-file.ts';
import { createSandbox } from '../../support/sandbox.ts';
import { openTerminal } from '../../support/terminal.ts';

test("prompts are private, outlast a torn line, and list this folder's first", async () => {
  const file = join(createSandbox().home, 'data/prompts.jsonl');
  await savePrompt(file, { folder: '/a', text: 'one\ntwo' });
  appendFileSync(file, '\n{"folder":');
  await savePrompt(file, { folder: '/b', text: 'three' });
  expect(await loadPrompts(file, '/a')).toEqual(['one\ntwo', 'three']);
  expect(statSync(file).mode & 0o777).toBe(0o600);
});

test('the file of prompts is cut back to the latest', async () => {
  const file = join(createSandbox().home, 'prompts.jsonl');
  appendFileSync(file, Array.from({ length: 2500 }, (_, at) => `\n{"folder":"/","text":"${at}"}`).join(''));
  await loadPrompts(file, '/');
  expect(readFileSync(file, 'utf8').split('\n')).toHaveLength(1000);
  expect((await loadPrompts(file, '/'))[0]).toBe('2499');
});

async function openEditor(script) {
  const sandbox = createSandbox();
  await sandbox.useModel(() => ({ text: 'ok' }));
  sandbox.write('editor.sh', script);
  const terminal = openTerminal(sandbox, [], { env: { VISUAL: 'sh editor.sh' } });
  terminal.type('early ');
  await terminal.waitFor('› early');
  terminal.press('ctrl+g');
  return terminal;
}

test('the editor gets every key while baton draws nothing, and its text becomes the draft', async () => {
  const terminal = await openEditor('stty -echo; echo editing; read line; printf %s "${#line} keys" >> "$1"');
  await terminal.waitFor('editing');
  expect(terminal.screen()).not.toContain('› early');
  terminal.press(...'x'.repeat(100), 'enter');
  await terminal.waitFor('› early 100 keys');
});

test('after the editor fails, the draft is as it was, and typing and completion work', async () => {
  const terminal = await openEditor('echo spoilt > "$1"; exit 1');
  await terminal.waitFor('The draft is unchanged');
  terminal.type('@edsh');
  await terminal.waitFor(/› early @edsh[^]*› editor\.sh/);
});
