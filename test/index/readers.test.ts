import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { claudeReader } from '../../src/index/sources/claude.ts';
import { loadReaders } from '../../src/index/sources/readers.ts';
import { opencodeReader } from '../../src/index/sources/opencode/reader.ts';
import { claudeChat, createStores } from './stores.ts';

test('a reader is loaded only while its agent has a store, and its sessions are then marked as gone', async () => {
  const stores = createStores();
  stores.writeClaude('one', claudeChat(['Mend the till']));
  stores.refresh({ readers: await loadReaders(stores) });
  expect(stores.search('till')).toMatchObject([{ id: 'one', resumable: true }]);

  rmSync(join(stores.home, '.claude'), { recursive: true });
  const readers = await loadReaders(stores);
  expect(readers.get('claude')).not.toBe(claudeReader);
  stores.refresh({ readers });
  expect(stores.search('till')).toMatchObject([{ id: 'one', resumable: false }]);
});

test('a variable counts when it is set, and a path under one when it exists', async () => {
  const { paths, home, write } = createStores();
  const env = { CLAUDE_CONFIG_DIR: '/elsewhere', XDG_DATA_HOME: join(home, 'data') };
  const readers = await loadReaders({ paths, env });
  expect(readers.get('claude')).toBe(claudeReader);
  expect(readers.get('opencode')).not.toBe(opencodeReader);

  write(join(home, 'data/opencode/auth.json'), '{}');
  expect((await loadReaders({ paths, env })).get('opencode')).toBe(opencodeReader);
});
