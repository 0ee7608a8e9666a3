import { type Fields, stringOf, textsOf } from '../../system/fields.ts';
import { maskSecrets } from '../../system/secrets.ts';

const NOT_TYPED =
  /^(?:<(?:local-command-|bash-(?:input|stdout|stderr)>|system-reminder>|task-notification>|teammate-message|user-prompt-submit-hook>)|Caveat: The messages below were generated)/;
const INTERRUPTED = /^\[Request interrupted[^\]]*\]?\s*/;
const MEMORY_NOTE = /^<user-memory-input>(.*)<\/user-memory-input>$/s;
/** Context that Claude Code adds before or after what was typed. */
const ADDED_TAGS = ['system-reminder', 'ide_opened_file', 'ide_selection', 'ide_diagnostics'];

const COMMAND = /^<command-(?:name|message|args)>/;
/** Their arguments are settings, which would make poor titles. */
const SETTING_COMMANDS =
  /^(?:model|effort|fast|config|theme|color|output-style|permissions|sandbox|mcp|plugins?|login|resume|add-dir|export|copy)$/;

/** What the user typed, of all that a message holds. */
export function typedText(content: unknown): string {
  return textsOf(content)
    .map((text) => ADDED_TAGS.reduce(withoutTag, text).trim())
    .map((text) => (COMMAND.test(text) ? commandLine(text) : text))
    .map((text) => text.replace(INTERRUPTED, '').replace(MEMORY_NOTE, '$1'))
    .filter((text) => text !== '' && !NOT_TYPED.test(text))
    .join('\n');
}

/** Of the records of a command that ran in the interface, only one holds what was typed. */
export function typedCommand(content: unknown): string {
  return typeof content === 'string' && COMMAND.test(content) ? commandLine(content) : '';
}

/** A command that prompts the model has its message first. One that only works the interface has its name first. */
function commandLine(text: string): string {
  const [, slash, name] = /<command-name>(\/?)([^<]+)</.exec(text) ?? [];
  const args = /<command-args>(.*)<\/command-args>/s.exec(text)?.[1]?.trim() ?? '';
  if (!name) return args;
  const prompts = text.startsWith('<command-message>');
  // A skill that the model loaded has no slash.
  const isRequest = args ? prompts || !SETTING_COMMANDS.test(name) : prompts && slash;
  return isRequest ? `/${name} ${args}`.trim() : '';
}

function withoutTag(text: string, tag: string): string {
  const closing = `</${tag}>`;
  let kept = '';
  for (let from = 0; ;) {
    const start = text.indexOf(`<${tag}>`, from);
    const end = start < 0 ? -1 : text.indexOf(closing, start);
    if (end < 0) return kept + text.slice(from);
    kept += text.slice(from, start);
    from = end + closing.length;
  }
}

/** Messages typed during a turn. It is kept in a bookmark, so its texts are masked. */
export interface PromptQueue {
  waiting: string[];
  /** Given to the running turn. Older versions record them nowhere else. */
  taken: string[];
}

export function applyQueueOperation({ operation, content }: Fields, queue: PromptQueue): void {
  const text = maskSecrets(typedText(content));
  if (operation === 'enqueue') queue.waiting.push(text);
  else if (operation === 'popAll') queue.waiting.length = 0;
  else {
    const [left = ''] = queue.waiting.splice(
      stringOf(content) ? Math.max(queue.waiting.indexOf(text), 0) : 0,
      1,
    );
    if (operation === 'remove') queue.taken.push(left);
  }
}

/** The message has a record of its own, so the queue's copy is not needed. */
export function markRecorded(text: string, queue: PromptQueue): void {
  const texts = queue.taken.length > 0 ? queue.taken : queue.waiting;
  const at = texts.length > 0 ? texts.indexOf(maskSecrets(text)) : -1;
  if (at >= 0) texts[at] = '';
}
