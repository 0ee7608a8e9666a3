import { clip, oneLine } from '../system/text.ts';
import type { NoteContent } from './note.ts';

export const INDEX_FILE = 'MEMORY.md';

const MAX_LINES = 200;
const MAX_CHARACTERS = 25_000;
const ENTRY = /^- \[(?:\\.|[^\]\\])*\]\((?:\.\/)?([^)]+)\)(?: [—\u0097] .*)?\s*$/;

/** The index with this note's line replaced in place, or added. Every other line keeps its bytes. */
export function withEntry(index: string, file: string, { name, description }: NoteContent): string {
  const label = oneLine(name, 100).replace(/[[\]\\]/g, '\\$&');
  const summary = oneLine(description, 200);
  const entry = `- [${label}](${linkTo(file)})${summary && ` — ${summary}`}`;
  const newline = /\r\n?|\n/.exec(index)?.[0] ?? '\n';
  const lines = linesOf(index);
  const at = lines.findIndex((line) => isEntryOf(file, line));
  if (at !== -1) return lines.with(at, entry + newline).join('');
  return `${index}${/[^\r\n]$/.test(index) ? newline : ''}${entry}${newline}`;
}

export function withoutEntry(index: string, file: string): string {
  return linesOf(index)
    .filter((line) => !isEntryOf(file, line))
    .join('');
}

/** As much of the index as a prompt takes. */
export function indexForPrompt(index: string): string {
  const whole = index.trim().replace(/\r\n?/g, '\n');
  let shown = whole.split('\n', MAX_LINES).join('\n');
  if (shown.length > MAX_CHARACTERS) {
    const boundary = shown.lastIndexOf('\n', MAX_CHARACTERS);
    shown = boundary > 0 ? shown.slice(0, boundary) : clip(shown, MAX_CHARACTERS);
  }
  return shown === whole ? whole : `${shown}\n[The index is cut here. memory_search finds the rest.]`;
}

function linesOf(index: string): string[] {
  return index.split(/(?<=\n|\r(?!\n))/);
}

function isEntryOf(file: string, line: string): boolean {
  const target = ENTRY.exec(line)?.[1];
  return target === file || target === linkTo(file);
}

function linkTo(file: string): string {
  return file.replace(/[ ()]/g, (sign) => `%${sign.charCodeAt(0).toString(16)}`);
}
