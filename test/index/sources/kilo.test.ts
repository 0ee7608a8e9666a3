import { mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { expect, test } from 'vitest';
import { loadReaders } from '../../../src/index/sources/readers.ts';
import { storesOf } from './recorded-stores.ts';

test('reads a session that Kilo recorded', async () => {
  const stores = storesOf('kilo');
  const folder = join(stores.home, '.local/share/kilo');
  mkdirSync(folder, { recursive: true });
  const recorded = readFileSync(join(import.meta.dirname, '../../fixtures/sessions/kilo.sql'), 'utf8');
  new Sqlite(join(folder, 'kilo.db')).exec(recorded).close();

  expect(stores.sessions()).toMatchObject([
    {
      workspace: '/home/dev/shop',
      said: [expect.stringContaining('Continue the work.'), 'assistant: I have the brief.'],
      usage: [{ model: 'scripted', outputTokens: 20 }],
    },
  ]);
  stores.refresh({ readers: await loadReaders(stores) });
  expect(stores.search('brief')).toMatchObject([{ agent: 'kilo' }]);
});
