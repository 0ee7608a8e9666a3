import { basename, join, sep } from 'node:path';
import type { Item } from '../../protocol/transcript.ts';
import { claudeHome } from './agent-homes.ts';
import { findBookmark, intactBookmark, maskedTitle, placeBookmark } from './bookmark.ts';
import { activeBranch, extendedBranch, type Branch } from './claude-branch.ts';
import {
  applyQueueOperation,
  markRecorded,
  type PromptQueue,
  typedCommand,
  typedText,
} from './claude-prompts.ts';
import { countRequest, noteRates, type Rates, sameRates } from './claude-usage.ts';
import { type Fields, fieldsOf, listOf, stringOf, textsOf, timeOf } from '../../system/fields.ts';
import { findFiles, type StoreFile } from './files.ts';
import { type JsonLines, jsonLines, noting } from './json-lines.ts';
import type { CountUsage, Reader, ReaderContext, SessionFacts, Source } from './reader.ts';
import { type OpenCall, type Position, TranscriptBuilder } from './transcript-builder.ts';
import {
  counting,
  extendTrail,
  type Laying,
  openCallsOf,
  lastOffset,
  type Trail,
  WAYPOINT_BYTES,
  type Waypoint,
  waypointBefore,
} from './waypoints.ts';

/** Project, session, `subagents`, `workflows` and the workflow. Sub-agents are read only for their usage. */
const FOLDER_DEPTH = 5;
/** Sub-agents' files once lay beside the sessions. */
const EARLY_SUB_AGENT = 'agent-';

export const claudeReader: Reader = {
  list(context) {
    const root = join(claudeHome(context), 'projects', sep);
    const sessions: StoreFile[] = [];
    const subAgents = new Map<string, StoreFile[]>();
    for (const file of findFiles(root, FOLDER_DEPTH, /\.jsonl$/, context)) {
      const [, session = '', inner] = file.path.slice(root.length).split(sep, 3);
      if (inner === undefined) sessions.push(file);
      else if (!subAgents.get(session)?.push(file)) subAgents.set(session, [file]);
    }
    return sessions.map((file) => {
      const id = basename(file.path, '.jsonl');
      return toSource(id, file, subAgents.get(id) ?? [], context);
    });
  },
};

/** What is known of a session so far. */
interface ClaudeState extends Position {
  tips: string[];
  workspace?: string;
  titles: { custom?: string; generated?: string; summary?: string };
  rates: Rates;
  queue?: PromptQueue;
  /** The stamps of the sub-agents' files that have been counted. */
  subAgents: string[];
  trail?: Trail<Place>;
}

interface Place extends Position {
  queue?: PromptQueue;
  openCalls?: OpenCall[];
}

function toSource(id: string, file: StoreFile, subAgents: StoreFile[], context: ReaderContext): Source {
  const stamps = subAgents.map(({ stamp }) => stamp);

  function readOn(
    records: JsonLines,
    branch: Branch,
    before: ClaudeState,
    add: (item: Item) => void,
    count: CountUsage | undefined,
    laying?: Laying<Place>,
  ): SessionFacts {
    const countIn = (record: Fields): void =>
      count && countRequest(record, before.rates, file.modifiedAt, count);
    const state = { ...readBranch(noting(records, countIn), branch, before, add, laying), subAgents: stamps };
    for (const subAgent of count ? subAgents : []) {
      if (before.subAgents.includes(subAgent.stamp)) continue;
      for (const record of jsonLines(subAgent, context)) countIn(record);
    }
    return {
      id,
      workspace: state.workspace,
      title: state.titles.custom ?? state.titles.generated ?? state.titles.summary,
      child: id.startsWith(EARLY_SUB_AGENT),
      cursor: placeBookmark(file, records.end, state),
    };
  }

  /** Reads from a waypoint to the end of the file, and gives the trail with any new waypoints. */
  function readFrom(from: Waypoint<Place>, known: Trail<Place>, add: (item: Item) => void): Trail<Place> {
    const lines = jsonLines(file, context, from.offset);
    const skipped = new Set(known.skipped);
    const branch = { has: () => !skipped.has(lines.offset), tips: [] };
    const before = { ...structuredClone(from.state), tips: [], titles: {}, rates: {}, subAgents: [] };
    const trail = { ...known, items: from.items, skipped: [] };
    readBranch(lines, branch, before, add, { trail, lines });
    const start = trail.waypoints[0]?.offset ?? 0;
    return { ...trail, skipped: known.skipped.filter((end) => end > start) };
  }

  return {
    name: id,
    location: file.path,
    modifiedAt: file.modifiedAt,
    stamp: [file.stamp, ...stamps].join(),
    read(add, count) {
      const records = jsonLines(file, context);
      const rates: Rates = {};
      const branch = activeBranch(noting(records, (record) => noteRates(record, rates)));
      const start = { at: file.modifiedAt, count: 0, tips: [], titles: {}, rates, subAgents: [] };
      if (file.size < WAYPOINT_BYTES) return readOn(records, branch, start, add, count);
      const waypoints = [{ offset: 0, items: 0, state: { at: start.at, count: 0 } }];
      const trail = { waypoints, skipped: [], items: 0 };
      return readOn(records, branch, { ...start, trail }, add, count, { trail, lines: records });
    },
    resume(cursor, add, count) {
      const bookmark = findBookmark<ClaudeState>(file, cursor);
      if (!bookmark) return undefined;
      const records = jsonLines(file, context, bookmark.offset);
      const rates: Rates = {};
      const branch = extendedBranch(
        bookmark.state.tips,
        noting(records, (record) => noteRates(record, rates)),
      );
      if (!branch || !sameRates(bookmark.state.rates, rates)) return undefined;
      let { trail } = bookmark.state;
      if (file.size - lastOffset(trail) >= 2 * WAYPOINT_BYTES) {
        // A bookmark may fall inside a reply, so new waypoints are counted from the last one. The first needs a whole read.
        const last = trail?.waypoints.at(-1);
        if (!trail || !last) return undefined;
        trail = readFrom(last, trail, () => {});
      }
      return readOn(records, branch, { ...bookmark.state, trail }, add, count);
    },
    readEnd(cursor, position, skip, add) {
      const bookmark = intactBookmark<ClaudeState>(file, cursor);
      const trail = bookmark?.state.trail;
      const from = trail && waypointBefore(trail, position);
      if (!from || !extendedBranch(bookmark.state.tips, jsonLines(file, context, bookmark.offset)))
        return false;
      skip(from.items);
      readFrom(from, trail, add);
      return true;
    },
  };
}

function readBranch(
  records: Iterable<Fields>,
  branch: Branch,
  before: ClaudeState & Place,
  add: (item: Item) => void,
  laying?: Laying<Place>,
): ClaudeState {
  const transcript = new TranscriptBuilder(
    counting(add, laying?.trail),
    before.at,
    before.count,
    before.openCalls,
  );
  const seen = new Set<string>();
  const titles = { ...before.titles };
  const queue = before.queue ?? { waiting: [], taken: [] };
  let { workspace } = before;
  const here = (): Place | undefined => {
    const openCalls = openCallsOf(transcript);
    return openCalls && { ...transcript.position, queue: structuredClone(queue), openCalls };
  };

  for (const record of records) {
    workspace ??= stringOf(record.cwd);
    if (record.isSidechain === true) continue;
    if (record.type === 'custom-title') titles.custom = maskedTitle(record.customTitle);
    if (record.type === 'ai-title') titles.generated = maskedTitle(record.aiTitle);
    // Older versions also filed the summaries of other sessions here.
    if (record.type === 'summary' && branch.has(stringOf(record.leafUuid) ?? '')) {
      titles.summary = maskedTitle(record.summary);
    }

    const uuid = stringOf(record.uuid);
    if (uuid && (!branch.has(uuid) || seen.has(uuid))) {
      laying?.trail.skipped.push(laying.lines.offset);
      continue;
    }
    if (uuid) seen.add(uuid);
    transcript.setTime(timeOf(record.timestamp));
    if (record.type === 'queue-operation') applyQueueOperation(record, queue);
    if (record.type === 'user') addUser(record, transcript, queue);
    if (record.subtype === 'local_command') transcript.say('user', typedCommand(record.content));
    if (record.type === 'assistant') {
      for (const text of queue.taken.splice(0)) transcript.say('user', text);
      addAssistant(record, transcript);
    }
    if (record.type === 'attachment') addQueuedPrompt(fieldsOf(record.attachment), transcript, queue);
    if (laying) extendTrail(laying.trail, laying.lines.offset, here);
  }
  transcript.flush();
  return { ...before, ...transcript.position, tips: branch.tips, workspace, titles, queue };
}

function addUser(record: Fields, transcript: TranscriptBuilder, queue: PromptQueue): void {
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
  else if (record.isMeta !== true) addPrompt(content, transcript, queue);
}

/** A prompt typed in the middle of a turn is stored as an attachment. */
function addQueuedPrompt(attachment: Fields, transcript: TranscriptBuilder, queue: PromptQueue): void {
  if (attachment.type !== 'queued_command' || attachment.isMeta === true) return;
  if ((attachment.commandMode ?? 'prompt') === 'prompt') addPrompt(attachment.prompt, transcript, queue);
}

function addPrompt(content: unknown, transcript: TranscriptBuilder, queue: PromptQueue): void {
  const text = typedText(content);
  if (text) markRecorded(text, queue);
  transcript.say('user', text);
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
