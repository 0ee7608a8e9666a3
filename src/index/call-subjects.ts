import { clip } from '../system/text.ts';
import { maskSecrets } from '../system/secrets.ts';

const SUBJECTS = [
  'command',
  'cmd',
  'pattern',
  'file_path',
  'filePath',
  'absolute_path',
  'dir_path',
  'notebook_path',
  'path',
  'paths',
  'url',
];
const MAX_SUBJECT_LENGTH = 2000;

/** The arguments that say what a call acted on: its commands and paths, but not the contents that it wrote, nor secrets. */
export function callSubjects(args: Record<string, unknown>): Record<string, string> {
  const subjects: Record<string, string> = {};
  for (const name of SUBJECTS) {
    const value = args[name];
    const text = Array.isArray(value) ? value.filter((part) => typeof part === 'string').join(' ') : value;
    if (typeof text === 'string' && text !== '') subjects[name] = clip(maskSecrets(text), MAX_SUBJECT_LENGTH);
  }
  return subjects;
}
