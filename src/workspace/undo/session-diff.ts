import { clip, plural } from '../../system/text.ts';
import { diffTexts } from '../diff.ts';
import { decode, detectEncoding } from '../../system/encoding.ts';
import type { Objects } from './objects.ts';
import { type PathChange, isLink, type Version } from './version.ts';

const MAX_FILES = 40;
const MAX_LINES = 400;
const MAX_LINES_EACH = 120;
const MAX_LINE_LENGTH = 300;

/** A heading and unified hunks for each file. */
export function wholeDiff(files: (PathChange & { name: string })[], objects: Objects): string[] {
  return files.map((file) => {
    const { facts, lines } = compare(file, objects);
    return [[file.name, ...facts].join(' · '), ...lines].join('\n');
  });
}

/** The same, cut to what can be read in a transcript. */
export function sessionDiff(files: (PathChange & { name: string })[], objects: Objects): string[] {
  let room = MAX_LINES;
  const sections = files.slice(0, MAX_FILES).map((file) => {
    const { facts, lines } = compare(file, objects);
    const shown = lines.slice(0, Math.min(room, files.length === 1 ? MAX_LINES : MAX_LINES_EACH));
    room -= shown.length;
    const rest = lines.length - shown.length;
    return [
      [file.name, ...facts].join(' · '),
      ...shown.map((line) => clip(line, MAX_LINE_LENGTH)),
      ...(rest > 0 ? [`… ${plural(rest, 'more line')}`] : []),
    ].join('\n');
  });
  const unlisted = files.length - sections.length;
  return unlisted > 0
    ? [...sections, `… ${plural(unlisted, 'more file')}. /diff <path> narrows it down.`]
    : sections;
}

function compare(
  { before, after, doubt }: PathChange,
  objects: Objects,
): { facts: string[]; lines: string[] } {
  const facts: string[] = [];
  if (!before) facts.push('new');
  else if (!after) facts.push('deleted');
  else if (before.mode !== after.mode) facts.push(`mode ${permissions(before)} → ${permissions(after)}`);
  if (isLink(after ?? before)) facts.push('link');
  if (doubt && before) facts.push(doubt);
  if (before?.hash && before.hash === after?.hash) return { facts, lines: [] };

  const [old, now] = [textOf(before, objects), textOf(after, objects)];
  if (old === undefined || now === undefined) return { facts: [...facts, 'binary or too large'], lines: [] };
  const { text, added, removed } = diffTexts(old, now);
  if (added + removed > 0) return { facts: [...facts, `+${added} −${removed}`], lines: text.split('\n') };
  return { facts: before && after ? [...facts, 'line ends or encoding'] : facts, lines: [] };
}

const permissions = ({ mode }: Version): string => (mode & 0o7777).toString(8);

function textOf(version: Version | undefined, objects: Objects): string | undefined {
  if (!version) return '';
  const bytes = objects.read(version);
  const encoding = bytes && detectEncoding(bytes);
  return encoding && decode(bytes, encoding) + (isLink(version) ? '\n' : '');
}
