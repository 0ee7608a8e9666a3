import { basename, join } from 'node:path';
import type { Item } from '../../protocol/transcript.ts';
import { claudeHome } from './agent-homes.ts';
import { findBookmark, maskedTitle, placeBookmark } from './bookmark.ts';
import { activeBranch, extendedBranch, type Branch } from './claude-branch.ts';
import { type Fields, fieldsOf, listOf, stringOf, textsOf, timeOf } from '../../system/fields.ts';
import { findFiles, type StoreFile } from './files.ts';
import { type JsonLines, jsonLines } from './json-lines.ts';
import type { Reader, ReaderContext, SessionFacts, Source } from './reader.ts';
import { type Position, TranscriptBuilder } from './transcript-builder.ts';

/** Sub-agents are `agent-*.jsonl`: once beside the sessions, now in folders beneath them. */
const SESSION_FILE = /^(?!agent-).+\.jsonl$/;

const NOT_TYPED =
  /^(?:<(?:command-(?:name|message|args)>|local-command-|bash-(?:input|stdout|stderr)>|system-reminder>|task-notification>|teammate-message|user-prompt-submit-hook>|user-memory-input>)|\[Request interrupted|Caveat: The messages below were generated)/;

/** Context that Claude Code adds before or after what was typed. */
const ADDED_TAGS = ['system-reminder', 'ide_opened_file', 'ide_selection', 'ide_diagnostics'];

export const claudeReader: Reader = {
  list(context) {
    const root = claudeHome(context);
    return findFiles(join(root, 'projects'), 1, SESSION_FILE, context).map((file) => toSource(file, context));
  },
};

/** What is known of a session so far. */
interface ClaudeState extends Position {
  tips: string[];
  workspace?: string;
  titles: { custom?: string; generated?: string; summary?: string };
}

function toSource(file: StoreFile, context: ReaderContext): Source {
  const id = basename(file.path, '.jsonl');
  const factsOf = (state: ClaudeState, records: JsonLines): SessionFacts => ({
    id,
    workspace: state.workspace,
    title: state.titles.custom ?? state.titles.generated ?? state.titles.summary,
    cursor: placeBookmark(file, records.end, state),
  });
  return {
    name: id,
    location: file.path,
    modifiedAt: file.modifiedAt,
    stamp: file.stamp,
    read(add) {
      const records = jsonLines(file, context);
      const start = { at: file.modifiedAt, count: 0, tips: [], titles: {} };
      return factsOf(readBranch(records, activeBranch(records), start, add), records);
    },
    resume(cursor, add) {
      const bookmark = findBookmark<ClaudeState>(file, cursor);
      if (!bookmark) return undefined;
      const records = jsonLines(file, context, bookmark.offset);
      const branch = extendedBranch(bookmark.state.tips, records);
      return branch && factsOf(readBranch(records, branch, bookmark.state, add), records);
    },
  };
}

function readBranch(
  records: Iterable<Fields>,
  branch: Branch,
  before: ClaudeState,
  add: (item: Item) => void,
): ClaudeState {
  const transcript = new TranscriptBuilder(add, before.at, before.count);
  const seen = new Set<string>();
  const titles = { ...before.titles };
  let { workspace } = before;

  for (const record of records) {
    if (record.isSidechain === true) continue;
    workspace ??= stringOf(record.cwd);
    if (record.type === 'custom-title') titles.custom = maskedTitle(record.customTitle);
    if (record.type === 'ai-title') titles.generated = maskedTitle(record.aiTitle);
    // Older versions also filed the summaries of other sessions here.
    if (record.type === 'summary' && branch.has(stringOf(record.leafUuid) ?? '')) {
      titles.summary = maskedTitle(record.summary);
    }

    const uuid = stringOf(record.uuid);
    if (uuid && (!branch.has(uuid) || seen.has(uuid))) continue;
    if (uuid) seen.add(uuid);
    transcript.setTime(timeOf(record.timestamp));
    if (record.type === 'user') addUser(record, transcript);
    if (record.type === 'assistant') addAssistant(record, transcript);
    if (record.type === 'attachment') addQueuedPrompt(fieldsOf(record.attachment), transcript);
  }
  transcript.flush();
  return { ...transcript.position, tips: branch.tips, workspace, titles };
}

function addUser(record: Fields, transcript: TranscriptBuilder): void {
  const { content } = fieldsOf(record.message);
  for (const block of listOf(content)) {
    if (block.type !== 'tool_result') continue;
    transcript.result(
      stringOf(block.tool_use_id) ?? '',
      textsOf(block.content).join('\n'),
      block.is_error === true,
    );
  }
  if (record.isCompactSummary === true) transcript.say('summary', textsOf(content).join('\n'));
  else if (record.isMeta !== true) transcript.say('user', typedText(content));
}

/** A prompt typed in the middle of a turn is stored only as an attachment. */
function addQueuedPrompt(attachment: Fields, transcript: TranscriptBuilder): void {
  if (attachment.type !== 'queued_command' || attachment.isMeta === true) return;
  if ((attachment.commandMode ?? 'prompt') === 'prompt') transcript.say('user', typedText(attachment.prompt));
}

function addAssistant(record: Fields, transcript: TranscriptBuilder): void {
  const { content, model } = fieldsOf(record.message);
  if (record.isApiErrorMessage === true || model === '<synthetic>') return;
  transcript.say('assistant', textsOf(content).join('\n\n'));
  for (const block of listOf(content)) {
    if (block.type !== 'tool_use') continue;
    transcript.call(stringOf(block.id) ?? '', stringOf(block.name) ?? 'tool', fieldsOf(block.input));
  }
}

function typedText(content: unknown): string {
  return textsOf(content)
    .map((text) => ADDED_TAGS.reduce(withoutTag, text).trim())
    .filter((text) => text !== '' && !NOT_TYPED.test(text))
    .join('\n');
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
