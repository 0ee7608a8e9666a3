import { listOf, stringOf } from '../system/fields.ts';
import { clip } from '../system/text.ts';
import { planTitle } from '../tools/title.ts';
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
/** What stands in for a call that names no command or file, such as a search, a skill or a sub-agent. Best first. */
const DESCRIPTIONS = [
  'description',
  'query',
  'subject',
  'skill',
  'question',
  'plan',
  'task_name',
  'task',
  'objective',
  'message',
  'prompt',
  'title',
  'name',
];
const MAX_DESCRIPTION_LENGTH = 200;

/** The arguments that say what a call acted on: its commands and paths, but not the contents that it wrote, nor secrets. */
export function callSubjects(args: Record<string, unknown>): Record<string, string> {
  const subjects: Record<string, string> = {};
  for (const name of SUBJECTS) {
    const value = args[name];
    const text = Array.isArray(value) ? value.filter((part) => typeof part === 'string').join(' ') : value;
    if (typeof text === 'string' && text !== '') subjects[name] = clip(maskSecrets(text), MAX_SUBJECT_LENGTH);
  }
  return Object.keys(subjects).length > 0 ? subjects : description(args);
}

function description(args: Record<string, unknown>): Record<string, string> {
  const named: Record<string, unknown> = { question: listOf(args.questions)[0]?.question, ...args };
  for (const name of DESCRIPTIONS) {
    const text = stringOf(named[name]);
    if (text)
      return { [name]: clip(maskSecrets(name === 'plan' ? planTitle(text) : text), MAX_DESCRIPTION_LENGTH) };
  }
  return {};
}
