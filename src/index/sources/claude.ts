import { join, sep } from 'node:path';
import type { Item } from '../../protocol/transcript.ts';
import { claudeHome } from '../../config/agent-homes.ts';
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
  needsWaypoints,
  openCallsOf,
  type Trail,
  TrailReader,
  TrailRecorder,
  WAYPOINT_BYTES,
  waypointBefore,
} from './waypoints.ts';

/** Project, session, `subagents`, `workflows` and the workflow. Sub-agents are read only for their usage. */
const FOLDER_DEPTH = 5;
/** Sub-agents' files once lay beside the sessions. */
const EARLY_SUB_AGENT = 'agent-';

export const claudeReader: Reader = {
  list(context) {
    const root = join(claudeHome(context), 'projects', sep);
    const sessions: [id: string, file: StoreFile][] = [];
    const subAgents = new Map<string, StoreFile[]>();
    for (const file of findFiles(root, FOLDER_DEPTH, /\.jsonl$/, context)) {
      // A session is `project/id.jsonl`, and its sub-agents are beneath `project/id/`.
      const start = file.path.indexOf(sep, root.length) + 1 || root.length;
      const end = file.path.indexOf(sep, start);
      const id = file.path.slice(start, end < 0 ? -'.jsonl'.length : end);
      if (end < 0) sessions.push([id, file]);
      else if (!subAgents.get(id)?.push(file)) subAgents.set(id, [file]);
    }
    return sessions.map(([id, file]) => new ClaudeSource(id, file, subAgents.get(id) ?? [], context));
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
  trail?: Trail<WaypointState>;
}

interface WaypointState extends Position {
  queue?: PromptQueue;
  openCalls?: OpenCall[];
}

/** A class, because every refresh makes one for each of many thousand sessions. */
class ClaudeSource implements Source {
  readonly name: string;
  readonly location: string;
  readonly modifiedAt: number;
  readonly stamp: string;
  readonly #file: StoreFile;
  readonly #subAgents: StoreFile[];
  readonly #context: ReaderContext;

  constructor(id: string, file: StoreFile, subAgents: StoreFile[], context: ReaderContext) {
    this.name = id;
    this.location = file.path;
    this.modifiedAt = file.modifiedAt;
    this.stamp = subAgents.reduce((stamps, { stamp }) => `${stamps},${stamp}`, file.stamp);
    this.#file = file;
    this.#subAgents = subAgents;
    this.#context = context;
  }

  read(add: (item: Item) => void, count?: CountUsage): SessionFacts {
    const records = jsonLines(this.#file, this.#context);
    const rates: Rates = {};
    const branch = activeBranch(noting(records, (record) => noteRates(record, rates)));
    const start = { at: this.modifiedAt, count: 0, tips: [], titles: {}, rates, subAgents: [] };
    if (this.#file.size < WAYPOINT_BYTES) return this.#readOn(records, branch, start, add, count);
    const waypoints = [{ offset: 0, items: 0, state: { at: start.at, count: 0 } }];
    const trail = { waypoints, skipped: [], items: 0 };
    return this.#readOn(records, branch, { ...start, trail }, add, count, new TrailRecorder(trail, records));
  }

  resume(cursor: string, add: (item: Item) => void, count?: CountUsage): SessionFacts | undefined {
    const bookmark = findBookmark<ClaudeState>(this.#file, cursor);
    if (!bookmark) return undefined;
    const records = jsonLines(this.#file, this.#context, bookmark.offset);
    const rates: Rates = {};
    const branch = extendedBranch(
      bookmark.state.tips,
      noting(records, (record) => noteRates(record, rates)),
    );
    if (!branch || !sameRates(bookmark.state.rates, rates)) return undefined;
    let { trail } = bookmark.state;
    if (needsWaypoints(this.#file, trail)) {
      trail = new TrailReader(this.#file, this.#context, readFromWaypoint).extend(trail);
      if (!trail) return undefined;
    }
    return this.#readOn(records, branch, { ...bookmark.state, trail }, add, count);
  }

  readEnd(
    cursor: string,
    position: number,
    skip: (items: number) => void,
    add: (item: Item) => void,
  ): boolean {
    const bookmark = intactBookmark<ClaudeState>(this.#file, cursor);
    const trail = bookmark?.state.trail;
    const from = trail && waypointBefore(trail, position);
    if (!from || !extendedBranch(bookmark.state.tips, jsonLines(this.#file, this.#context, bookmark.offset)))
      return false;
    skip(from.items);
    new TrailReader(this.#file, this.#context, readFromWaypoint).readFrom(from, trail, add);
    return true;
  }

  #readOn(
    records: JsonLines,
    branch: Branch,
    before: ClaudeState,
    add: (item: Item) => void,
    count: CountUsage | undefined,
    recorder?: TrailRecorder<WaypointState>,
  ): SessionFacts {
    const countIn = (record: Fields): void =>
      count && countRequest(record, before.rates, this.modifiedAt, count);
    const state = readBranch(noting(records, countIn), branch, before, add, recorder);
    for (const subAgent of count ? this.#subAgents : []) {
      if (before.subAgents.includes(subAgent.stamp)) continue;
      for (const record of jsonLines(subAgent, this.#context)) countIn(record);
    }
    const subAgents = this.#subAgents.map(({ stamp }) => stamp);
    return {
      id: this.name,
      workspace: state.workspace,
      title: state.titles.custom ?? state.titles.generated ?? state.titles.summary,
      child: this.name.startsWith(EARLY_SUB_AGENT),
      cursor: placeBookmark(this.#file, records.end, { ...state, subAgents }),
    };
  }
}

function readFromWaypoint(
  state: WaypointState,
  add: (item: Item) => void,
  recorder: TrailRecorder<WaypointState>,
  skipped: ReadonlySet<number>,
): boolean {
  const { lines } = recorder;
  const branch = { has: () => !skipped.has(lines.offset), tips: [] };
  readBranch(lines, branch, { ...state, tips: [], titles: {}, rates: {}, subAgents: [] }, add, recorder);
  return true;
}

function readBranch(
  records: Iterable<Fields>,
  branch: Branch,
  before: ClaudeState & WaypointState,
  add: (item: Item) => void,
  recorder?: TrailRecorder<WaypointState>,
): ClaudeState {
  const transcript = new TranscriptBuilder(
    recorder?.counting(add) ?? add,
    before.at,
    before.count,
    before.openCalls,
  );
  const seen = new Set<string>();
  const titles = { ...before.titles };
  const queue = before.queue ?? { waiting: [], taken: [] };
  let { workspace } = before;
  const here = (): WaypointState | undefined => {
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
      recorder?.skipLine();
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
    recorder?.endLine(here);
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
