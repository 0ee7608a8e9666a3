import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { createStores, readers } from '../stores.ts';

/** A home for one agent's store, and what is read from it with each text under its real author. */
export function storesOf(agent: string) {
  const stores = createStores();
  return {
    ...stores,
    put: (path, text) =>
      stores.write(join(stores.home, path), typeof text === 'string' ? text : JSON.stringify(text)),
    copyRecorded: () =>
      cpSync(join(import.meta.dirname, '../../fixtures/sessions', agent), stores.home, { recursive: true }),
    sessions: () =>
      readers
        .get(agent)!
        .list({ env: stores.env, paths: stores.paths, warn() {} })
        .map((source) => {
          const items = [];
          const usage = [];
          const facts = source.read(
            (item) => items.push(item),
            (each) => usage.push(each),
          );
          return {
            ...facts,
            usage,
            said: items.filter(({ text }) => text).map(({ type, text }) => `${type}: ${text}`),
            results: items
              .filter(({ type }) => type === 'tool')
              .map(({ name, status }) => `${name} ${status}`),
          };
        }),
  };
}
