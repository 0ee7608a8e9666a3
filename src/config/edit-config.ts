import type { Document } from 'yaml';
import { UserError } from '../system/errors.ts';
import { MAX_CONFIG_BYTES, parseConfigText, readConfigText } from './config-file.ts';
import { writePrivateFile } from '../system/private-file.ts';
import type { Config } from './schema.ts';

export interface ConfigChange {
  /** The way down to a setting: `['profiles', 'work']`. */
  keys: string[];
  /** `undefined` removes the setting. */
  set: unknown;
}

let lastEdit: Promise<unknown> = Promise.resolve();

/**
 * Changes settings in a `config.yaml`, all or none, keeping its comments and line ends. `changesTo` is given
 * the file's present settings. A file that does not load, before or after, is left as it is.
 */
export function editConfig(path: string, changesTo: (config: Config) => ConfigChange[]): Promise<void> {
  // One at a time, or the later of two edits would undo the earlier.
  const edit = lastEdit.then(() => rewrite(path, changesTo));
  lastEdit = edit.catch(() => {});
  return edit;
}

async function rewrite(path: string, changesTo: (config: Config) => ConfigChange[]): Promise<void> {
  const yaml = await import('./yaml.ts');
  const before = (await readConfigText(path)) ?? '';
  const changes = changesTo(await parseConfigText(before, path));
  // With this schema every value is text, and so is written back as it was typed.
  const document: Document = yaml.parseDocument(before.replace(/\r\n?/g, '\n'), { schema: 'failsafe' });
  if (!yaml.isMap(document.contents)) document.contents = document.createNode({});

  for (const { keys, set } of changes) {
    if (set === undefined) {
      if (document.hasIn(keys)) document.deleteIn(keys);
      continue;
    }
    for (let depth = 1; depth < keys.length; depth++) {
      const parent = keys.slice(0, depth);
      if (!yaml.isMap(document.getIn(parent))) document.setIn(parent, document.createNode({}));
    }
    document.setIn(keys, asText(set));
  }

  const after = document.toString({ lineWidth: 0, flowCollectionPadding: false });
  if (Buffer.byteLength(after) > MAX_CONFIG_BYTES) throw new UserError(`${path} is full. Shorten it.`);
  await parseConfigText(after, path);
  await writePrivateFile(path, before.includes('\r\n') ? after.replaceAll('\n', '\r\n') : after);
}

function asText(value: unknown): unknown {
  return JSON.parse(JSON.stringify(value), (_, each: unknown) =>
    typeof each === 'number' || typeof each === 'boolean' ? String(each) : each,
  );
}
