import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { loadInstructions } from '../../src/extensions/instructions/load.ts';
import { folders } from '../config/folders.ts';

const texts = async ({ paths, workspace }) =>
  (await loadInstructions(paths, workspace)).map(({ text }) => text);

test("the user's come first, then AGENTS.md or else CLAUDE.md from the root down", async () => {
  const place = folders({
    'AGENTS.md': 'above the repository',
    'user/AGENTS.md': 'user',
    'repo/AGENTS.md': '\ufeffroot\r\nrules\r\n',
    'repo/CLAUDE.md': 'shadowed',
    'repo/app/CLAUDE.md': 'app',
  });
  expect(await texts(place)).toEqual(['user', 'root\nrules', 'app']);
});

test('long files are cut, saying so, and the nearest get the room', async () => {
  const names = ['user', 'repo', 'repo/app'];
  const place = folders(Object.fromEntries(names.map((name) => [`${name}/AGENTS.md`, name.repeat(50_000)])));
  const all = await texts(place);
  expect(all.join('').length).toBeLessThan(100_000);
  for (const text of all) expect(text).toContain('left out for length');
  expect(all[2]).toMatch(/^repo\/app/);
});

test('a link out of the repository is followed only to Markdown', async () => {
  const place = folders({ 'notes.md': 'shared', key: 'private' });
  symlinkSync(join(place.root, 'notes.md'), join(place.root, 'repo/AGENTS.md'));
  symlinkSync(join(place.root, 'key'), join(place.workspace, 'AGENTS.md'));
  expect(await texts(place)).toEqual(['shared']);
});
