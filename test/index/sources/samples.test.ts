import { renameSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readers } from '../../../src/index/sources/readers.ts';
import { itemSchema } from '../../../src/protocol/transcript.ts';
import { createStores } from '../stores.ts';

test.each(readers)('reads the sessions that the real $agent recorded', (reader) => {
  const stores = createStores();
  const samples = stores.copyHistories().filter((sample) => sample.agent === reader.agent);
  const sessions = stores.readAll(reader);
  expect(stores.refresh().problems).toEqual([]);
  expect(sessions).toHaveLength(3);

  for (const { id, workspace, firstPrompt, userTurns, phrase } of samples) {
    const session = sessions.find((each) => each.id === id);
    const prompts = itemSchema
      .array()
      .parse(session.items)
      .filter((item) => item.type === 'user');
    expect([session.workspace, prompts[0].text, prompts.length]).toEqual([workspace, firstPrompt, userTurns]);
    expect(stores.ids(`"${phrase}"`)).toEqual([id]);
  }
});

test('follows the variables that move the stores', () => {
  const stores = createStores();
  stores.copyHistories();
  for (const [variable, folder] of [
    ['CLAUDE_CONFIG_DIR', '.claude'],
    ['CODEX_HOME', '.codex'],
  ]) {
    stores.env[variable] = join(stores.root, variable);
    renameSync(join(stores.home, folder), stores.env[variable]);
  }
  expect(stores.refresh().sessions).toBe(6);
});
