import { tagged } from '../system/text.ts';
import type { Note } from './note.ts';

const DAY_MS = 86_400_000;
const STALE_DAYS = 2;

/** A note for the model: marked as data, with its age, and at most `limit` characters of its body. */
export function presentNote(note: Note, limit: number, offset = 0): string {
  const { file, scope, name, type, description, body, modifiedAt } = note;
  const days = Math.floor((Date.now() - modifiedAt) / DAY_MS);
  const end = offset + limit;
  const text = [description, body.slice(offset, end).toWellFormed()].filter(Boolean).join('\n\n');
  return [
    tagged('memory', text, { file, scope, name, type }),
    end < body.length && `It goes on: use memory_read with offset ${end}.`,
    days >= STALE_DAYS && `This note is ${days} days old. Check it against the code before relying on it.`,
  ]
    .filter(Boolean)
    .join('\n');
}
