// The debug log: JSON lines in the file that BATON_LOG names, shared by baton's threads and children.

import { appendFileSync, fchmodSync, fstatSync, openSync } from 'node:fs';
import { resolve } from 'node:path';
import { maskSecrets, MIN_SECRET_LENGTH } from './secrets.ts';
import { withSourceLines } from './source-lines.ts';

// oxlint-disable-next-line node/no-process-env -- Any layer and any thread may log, with no wiring.
const { env } = process;

/** Written back as an absolute path, because children start in other folders. */
export const LOG_FILE = env.BATON_LOG ? (env.BATON_LOG = resolve(env.BATON_LOG)) : undefined;

const HIDDEN = '[secret]';
const SECRET_NAME = /(?:api.?key|_key|token|secret|passw(?:or)?d|authorization|cookie|credentials?)$/i;
const MAX_TEXT_LENGTH = 20_000;

const secrets = new Set<string>();
let descriptor: number | undefined;

/** Adds a line to the log, if there is one. It never throws, and writes at once so that a crash loses nothing. */
export function log(kind: string, fields: object): void {
  if (!LOG_FILE) return;
  try {
    const file = openLog(LOG_FILE);
    const head = { time: new Date().toISOString(), pid: process.pid, kind };
    // The head comes first, and no field replaces it.
    appendFileSync(file, `${JSON.stringify({ ...head, ...fields, ...head }, loggable)}\n`);
  } catch {
    // A full disk or a circular value must not fail the work that is being logged.
  }
}

/** For keys that come from elsewhere than the environment, and may have no telltale shape. */
export function hideInLog(values: readonly string[]): void {
  if (!LOG_FILE) return;
  for (const value of values) if (value.length >= MIN_SECRET_LENGTH) secrets.add(value);
}

export function openLog(file: string): number {
  if (descriptor !== undefined) return descriptor;
  const opened = openSync(file, 'a', 0o600);
  if (fstatSync(opened).isFile()) fchmodSync(opened, 0o600);
  for (const [name, value = ''] of Object.entries(env)) if (SECRET_NAME.test(name)) hideInLog([value]);
  return (descriptor = opened);
}

function loggable(name: string, value: unknown): unknown {
  if (value instanceof Error) {
    const { message, stack = '', cause } = value;
    return { message, stack: withSourceLines(stack), cause };
  }
  if (typeof value !== 'string') return value;
  if (SECRET_NAME.test(name)) return HIDDEN;
  const text = maskSecrets([...secrets].reduce((rest, secret) => rest.replaceAll(secret, HIDDEN), value));
  return text.length > MAX_TEXT_LENGTH ? `${text.slice(0, MAX_TEXT_LENGTH)}… (${text.length} in all)` : text;
}
