import { createHash, randomUUID } from 'node:crypto';
import { messageOf } from '../system/errors.ts';
import type { ModelCall } from '../protocol/model.ts';
import { clip } from '../system/text.ts';

/** What most servers accept. */
const VALID_ID = /^[\w-]{1,40}$/;
const MAX_DEPTH = 64;

/** The server's own id where it is usable, else a new one. Adds it to `taken`. */
export function claimFreshId(id: string, taken: Set<string>): string {
  const fresh = VALID_ID.test(id) && !taken.has(id) ? id : `call_${randomUUID().replaceAll('-', '')}`;
  taken.add(fresh);
  return fresh;
}

/** A valid, unused id for a stored call, the same each time for the same history. Adds it to `taken`. */
export function claimStableId(id: string, taken: Set<string>): string {
  const stem = VALID_ID.test(id) ? id : validName(id).slice(0, 40);
  let stable = stem;
  for (let suffix = taken.size; taken.has(stable); suffix++) stable = `${stem.slice(0, 30)}_${suffix}`;
  taken.add(stable);
  return stable;
}

/** For a server that takes only this many letters and digits. */
export function idOfLength(id: string, length: number): string {
  if (id.length === length && /^[a-z\d]+$/i.test(id)) return id;
  return createHash('sha256').update(id).digest('hex').slice(0, length);
}

export function validName(name: string): string {
  return name.slice(0, 64).replace(/[^\w-]/g, '_') || 'unnamed';
}

/** A call's arguments from their JSON text, or why there are none. */
export function parseArguments(input: string): Pick<ModelCall, 'args' | 'malformed'> {
  try {
    let value: unknown = input.trim() === '' ? null : JSON.parse(input);
    // Small models sometimes encode the object twice.
    if (typeof value === 'string' && value.startsWith('{')) value = JSON.parse(value);
    if (value === null) return { args: {} };
    if (typeof value !== 'object' || Array.isArray(value)) return malformed('are not a JSON object', input);
    if (nestsDeeper(value, MAX_DEPTH)) return malformed(`nest more than ${MAX_DEPTH} levels deep`, input);
    return { args: { ...value } };
  } catch (error) {
    return malformed(`are not valid JSON (${messageOf(error)})`, input);
  }
}

function malformed(problem: string, input: string): Pick<ModelCall, 'args' | 'malformed'> {
  return { args: {}, malformed: `The arguments ${problem}: ${clip(input, 200)}` };
}

function nestsDeeper(value: unknown, levels: number): boolean {
  if (typeof value !== 'object' || value === null) return false;
  return levels === 0 || Object.values(value).some((each) => nestsDeeper(each, levels - 1));
}
