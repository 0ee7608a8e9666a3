import { mkdirSync, readdirSync, readFileSync, renameSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { itemSchema } from '../../../src/protocol/transcript.ts';
import { createStores, readers } from '../stores.ts';

const recorded = ['claude', 'codex', 'opencode', 'gemini', 'pi'];

test.each(recorded)('reads the sessions that the real %s recorded', (agent) => {
  const stores = createStores();
  const samples = stores.copyHistories().filter((sample) => sample.agent === agent);
  const sessions = stores.readAll(readers.get(agent));
  expect(stores.refresh().problems).toEqual([]);
  expect([samples.length, sessions.length]).toEqual([3, 3]);

  for (const { id, workspace, firstPrompt, userTurns, phrase } of samples) {
    const session = sessions.find((each) => each.id === id);
    const prompts = itemSchema
      .array()
      .parse(session.items)
      .filter((item) => item.type === 'user');
    expect([session.workspace, prompts[0].text, prompts.length]).toEqual([workspace, firstPrompt, userTurns]);
    expect(stores.ids(`"${phrase}"`)).toEqual([id]);
  }

  const result = sessions.flatMap((session) => session.items).find((item) => item.type === 'tool');
  expect([result.title, result.output]).toEqual([
    expect.stringContaining('src/cart.js'),
    expect.stringContaining('items.reduce'),
  ]);
  expect([...stores.ids('quokkalint'), ...stores.ids('shellecho')]).toEqual([]);
});

test.each([
  ['CLAUDE_CONFIG_DIR', '.claude', ''],
  ['CODEX_HOME', '.codex', ''],
  ['XDG_DATA_HOME', '.local/share/opencode', 'opencode'],
  ['OPENCODE_DB', '.local/share/opencode/opencode.db', ''],
  ['GEMINI_CLI_HOME', '.gemini', '.gemini'],
  ['PI_CODING_AGENT_DIR', '.pi/agent', ''],
  ['PI_CODING_AGENT_SESSION_DIR', '.pi/agent/sessions', ''],
])('follows %s', (variable, from, within) => {
  const stores = createStores();
  const samples = stores.copyHistories();
  stores.env[variable] = join(stores.root, 'moved');
  const to = join(stores.env[variable], within);
  mkdirSync(dirname(to), { recursive: true });
  renameSync(join(stores.home, from), to);
  expect(stores.refresh().sessions).toBe(samples.length);
});

test('changes no byte of any store, adds no file to one, and reads nothing twice', () => {
  const stores = createStores();
  stores.copyHistories();
  const contents = () =>
    readdirSync(stores.home, { recursive: true, withFileTypes: true })
      .filter((entry) => entry.isFile() && entry.parentPath !== stores.paths.dataDir)
      .map((entry) => [entry.name, readFileSync(join(entry.parentPath, entry.name), 'base64')]);
  const before = contents();
  expect([stores.refresh().updated, stores.refresh().updated]).toEqual([15, 0]);
  expect(contents()).toEqual(before);
});

test.each([
  '.hermes/state.db',
  '.local/share/baton/baton.db',
  '.local/share/opencode/opencode-dev.db',
  '.local/share/opencode/storage/session/p/ses_1.json',
  '.gemini/tmp/shop/chats/session-1.json',
  '.gemini/tmp/shop/chats/session-1.jsonl',
  '.pi/agent/sessions/p/1.jsonl',
])('names %s when it is in no known format, and indexes the rest', (name) => {
  const stores = createStores();
  const samples = stores.copyHistories();
  const path = stores.write(join(stores.home, name), 'something else entirely\n'.repeat(50));
  const { sessions, problems } = stores.refresh();
  expect([sessions, [...new Set(problems.map((problem) => problem.source))]]).toEqual([
    samples.length,
    [path],
  ]);
});
