import { createRequire } from 'node:module';
import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { expect, test } from 'vitest';
import { explainStorageError } from '../../src/store/database.ts';
import { createWorkspace } from '../support/tools.ts';

const bindings = createRequire(createRequire(import.meta.url).resolve('better-sqlite3'))('bindings');

test.each([
  ['was never built', (folder) => bindings({ bindings: 'better_sqlite3.node', module_root: folder })],
  [
    'was built for another',
    (folder) => new Sqlite(':memory:', { nativeBinding: join(folder, 'other.node') }),
  ],
])('a binding that %s gets a remedy in two lines', async (cause, load) => {
  const folder = createWorkspace({ 'other.node': 'not for this machine' });
  const error = await Promise.resolve(folder)
    .then(load)
    .catch((thrown) => thrown);
  expect(explainStorageError(error, 'baton.db').message.split('\n')).toEqual([
    expect.stringContaining(cause),
    expect.stringMatching(/^npm run install --prefix '.*better-sqlite3'$/),
  ]);
});
