import { lstatSync, readFileSync, statSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { editConfig } from '../../src/config/edit-config.ts';
import { folders } from './folders.ts';

const fileWith = (text?: string) => folders(text ? { 'user/config.yaml': text } : {}).paths.configFile;
const set = (path: string, key: string, value: unknown) =>
  editConfig(path, () => [{ keys: [key], set: value }]);

test('an edit keeps comments, line ends and values as typed, and makes the file private', async () => {
  const path = fileWith('# mine\r\nmodel: 4.10 # fast\r\napproval: strict # for now\r\n');
  await set(path, 'approval', 'edits');
  expect(readFileSync(path, 'utf8')).toBe('# mine\r\nmodel: 4.10 # fast\r\napproval: edits # for now\r\n');
  expect(statSync(path).mode & 0o777).toBe(0o600);
});

test('edits made at once all land, in a file that was missing', async () => {
  const path = fileWith();
  await Promise.all([set(path, 'model', 'a'), set(path, 'max_agents', 2)]);
  expect(readFileSync(path, 'utf8')).toBe('model: a\nmax_agents: 2\n');
});

test('a file of comments alone keeps them', async () => {
  const path = fileWith('# later\n');
  await set(path, 'model', 'a');
  expect(readFileSync(path, 'utf8')).toMatch(/# later[^]*model: a/);
});

test('a change that would not load leaves the file alone', async () => {
  const path = fileWith('model: a\n');
  await expect(set(path, 'approval', 'never')).rejects.toThrow('approval must be one of');
  expect(readFileSync(path, 'utf8')).toBe('model: a\n');
});

test('a linked file stays linked', async () => {
  const { root } = folders({ 'dotfiles.yaml': 'model: a\n' });
  const link = join(root, 'config.yaml');
  symlinkSync('dotfiles.yaml', link);
  await set(link, 'model', 'b');
  expect(lstatSync(link).isSymbolicLink()).toBe(true);
  expect(readFileSync(link, 'utf8')).toBe('model: b\n');
});
