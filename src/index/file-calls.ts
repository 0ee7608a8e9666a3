// Which files a tool call changed or read, and what it wrote, for the tools of every agent.

import { isAbsolute, join } from 'node:path';
import type { FileAction } from '../protocol/history.ts';
import type { ToolCall } from '../protocol/transcript.ts';
import { type Fields, isFields, stringOf } from '../system/fields.ts';
import { patchedPaths } from './sources/patched-paths.ts';

/** Words in a tool's name, as in `write_file`, `MultiEdit` and `developer__text_editor`. */
const CHANGES = /\b(?:(?:multi)?edit|editor|write|create|patch|replace|diff|insert|delete)\b/i;
const READS = /\b(?:read|view)\b/i;
const WORD_BREAK = /_|(?<=[a-z])(?=[A-Z])/g;

/** The names of arguments, which may also stand in a list such as `edits` or `files`. */
const PATHS = /^(?:(?:file|absolute|notebook)_?)?paths?$|^(?:target_file|files)$/i;
const TEXTS =
  /^(?:(?:old|new|file)_?(?:str|string|text|source)|contents?|text|(?:unified_)?diff|patch(?:Text)?|input)$/i;
const COMMANDS = ['command', 'cmd', 'commands'];
const MAX_DEPTH = 4;

const PATCH_START = '*** Begin Patch';
const WORD = String.raw`("[^"$\n]+"|'[^'\n]+'|[^\s"'$\x60*;&|<>()]+)(?![^\s;&|<>])`;
const LEADING_CD = new RegExp(String.raw`^cd ${WORD} *(?:&&|;|\n)`);
const HEREDOC = /(?<!<)<<-? ?["'\\]?(\w+)/;
/** On the line that starts a here-document. */
const WRITTEN = new RegExp(String.raw`\b(?:cat\b[^>|;&]{0,80}(?<!\d)>>?|tee(?: -a)? ) *${WORD}`);
/** Codex has no tool for reading, and prints files instead. */
const PRINTED = new RegExp(
  String.raw`(?:^|&& |; )(?:cat|nl -ba|sed -n \S+|(?:head|tail)(?: -n)?(?: -?\d+)?) (?!-)${WORD}`,
  'g',
);

export interface FileCall {
  action: FileAction;
  /** Absolute, or relative to the session's workspace. */
  paths: string[];
  /** What an edit put in or took out. */
  texts: string[];
}

export function fileCallOf({ name, args }: Pick<ToolCall, 'name' | 'args'>): FileCall | undefined {
  const words = name.replace(WORD_BREAK, ' ');
  const action = READS.test(words) || args.command === 'view' ? 'read' : CHANGES.test(words) && 'changed';
  const call = action ? ofFileTool(action, args) : ofScript(scriptOf(args));
  // A forge's tools name paths too, in a repository that is not on this machine.
  if (call.paths.length === 0 || 'repo' in args) return undefined;
  return { ...call, paths: [...new Set(inFolder(stringOf(args.workdir ?? args.cwd), call.paths))] };
}

function ofFileTool(action: FileAction, args: Fields): FileCall {
  const texts = action === 'changed' ? stringsIn(args, TEXTS) : [];
  const named = stringsIn(args, PATHS);
  return { action, paths: named.length > 0 ? named : texts.flatMap(patchedPaths), texts };
}

function stringsIn(value: unknown, names: RegExp, name = '', depth = 0): string[] {
  if (typeof value === 'string') return value !== '' && names.test(name) ? [value] : [];
  if (depth === MAX_DEPTH) return [];
  if (Array.isArray(value)) return value.flatMap((each) => stringsIn(each, names, name, depth + 1));
  if (!isFields(value)) return [];
  return Object.entries(value).flatMap(([key, each]) => stringsIn(each, names, key, depth + 1));
}

function scriptOf(args: Fields): string {
  return COMMANDS.flatMap((name) => args[name])
    .filter((part) => typeof part === 'string')
    .join('\n');
}

/** Only the ways in which agents commonly write and print a file. What a script does cannot be known in general. */
function ofScript(script: string): FileCall {
  const folder = LEADING_CD.exec(script)?.[1];
  const placed = (paths: string[]): string[] => inFolder(folder && unquoted(folder), paths);
  const isPatch = script.includes(PATCH_START) && /\bapply_?patch\b/.test(script);
  if (isPatch) return { action: 'changed', paths: placed(patchedPaths(script)), texts: [script] };

  const written: string[] = [];
  const printed: string[] = [];
  let heredocEnd: string | undefined;
  for (const line of script.split('\n')) {
    if (heredocEnd !== undefined) {
      if (line.trim() === heredocEnd) heredocEnd = undefined;
      continue;
    }
    heredocEnd = HEREDOC.exec(line)?.[1];
    const target = heredocEnd && WRITTEN.exec(line)?.[1];
    if (target) written.push(unquoted(target));
    else for (const [, path = ''] of line.matchAll(PRINTED)) printed.push(unquoted(path));
  }
  return written.length > 0
    ? { action: 'changed', paths: placed(written), texts: [script] }
    : { action: 'read', paths: placed(printed), texts: [] };
}

function unquoted(word: string): string {
  return /^["']/.test(word) ? word.slice(1, -1) : word;
}

function inFolder(folder: string | undefined, paths: string[]): string[] {
  return paths.map((path) =>
    !folder || isAbsolute(path) || path.startsWith('~/') ? path : join(folder, path),
  );
}
