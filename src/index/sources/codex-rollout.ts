import { UserError } from '../../system/errors.ts';
import { maskSecrets } from '../../system/secrets.ts';
import type { Item } from '../../protocol/transcript.ts';
import { CodexCalls } from './codex-calls.ts';
import { type Fields, fieldsOf, isFields, stringOf, textsOf, timeOf } from '../../system/fields.ts';
import { type OpenCall, type Position, TranscriptBuilder } from './transcript-builder.ts';
import { openCallsOf, type TrailRecorder } from './waypoints.ts';

const INJECTED =
  /^\s*(?:# AGENTS\.md instructions|Another language model started to solve|<(?:environment_context|user_instructions|user_shell_command|user_action|turn_aborted|subagent_notification|skill|hook_prompt)[\s>])/;
/** The editor extension puts the open files above this heading. */
const REQUEST_HEADING = '## My request for Codex:';
/** The importer ends a session with this reply. */
const IMPORT_MARK = '<EXTERNAL SESSION IMPORTED>';
const WORKSPACE_IN_CONTEXT = /<cwd>([^<\n]+)<\/cwd>|Current working directory: (.+)/;

interface RolloutMessage {
  role: 'user' | 'assistant';
  text: string;
  /** The `model` copy has injected text mixed in, so it is used only where the `screen` copy is missing. */
  copy: 'screen' | 'model' | 'only';
}

interface RolloutOutline {
  header: Fields | undefined;
  workspace: string | undefined;
  hasScreenCopy: boolean;
  /** Each turn that was rolled back, as `[start, end)` record numbers, in order. */
  undone: [number, number][];
}

/** What is known of a rollout so far. */
export interface RolloutState extends Position {
  id: string;
  workspace: string | undefined;
  child: boolean;
  hasScreenCopy: boolean;
  recentCalls: string[];
  /** The objective, masked. Every change to a goal's progress repeats it. */
  goal?: string;
  /** Only in a waypoint. */
  openCalls?: OpenCall[];
}

/** Reads every generation of Codex's rollout format. A resumed session can hold several of them. */
export function readRollout(
  records: Iterable<Fields>,
  modifiedAt: number,
  add: (item: Item) => void,
  recorder?: TrailRecorder<RolloutState>,
): RolloutState {
  const { header = {}, workspace, hasScreenCopy, undone } = survey(records);
  const id = stringOf(header.id);
  if (!id) throw new UserError('not a known Codex format: it has no session header');
  const child = 'subagent' in fieldsOf(header.source);
  const at = timeOf(header.timestamp) ?? modifiedAt;
  return readRecords(
    records,
    undone,
    { id, workspace, child, hasScreenCopy, at, count: 0, recentCalls: [] },
    add,
    recorder,
  );
}

/** Reads records that were added later, unless they change what the earlier ones mean. */
export function resumeRollout(
  records: Iterable<Fields>,
  before: RolloutState,
  add: (item: Item) => void,
  recorder?: TrailRecorder<RolloutState>,
): RolloutState | undefined {
  const { workspace, hasScreenCopy, undone } = survey(records);
  if (undone.length > 0 || (hasScreenCopy && !before.hasScreenCopy)) return undefined;
  return readRecords(records, [], { ...before, workspace: before.workspace ?? workspace }, add, recorder);
}

function readRecords(
  records: Iterable<Fields>,
  undone: RolloutOutline['undone'],
  before: RolloutState,
  add: (item: Item) => void,
  recorder?: TrailRecorder<RolloutState>,
): RolloutState {
  const { hasScreenCopy } = before;
  let { goal } = before;
  const transcript = new TranscriptBuilder(
    recorder?.counting(add) ?? add,
    before.at,
    before.count,
    before.openCalls,
  );
  const calls = new CodexCalls(transcript, before.recentCalls);
  const state = (): RolloutState => ({ ...before, ...transcript.position, recentCalls: calls.recent, goal });
  const here = (): RolloutState | undefined => {
    const openCalls = openCallsOf(transcript);
    return openCalls && { ...state(), openCalls };
  };
  let number = -1;
  for (const record of records) {
    number++;
    while (undone[0] && undone[0][1] <= number) undone.shift();
    if (undone[0] && undone[0][0] <= number) continue;

    transcript.setTime(timeOf(record.timestamp));
    const message = messageIn(record);
    const payload = fieldsOf(record.payload);
    if (payload.type === 'thread_goal_updated') {
      const objective = maskSecrets(stringOf(fieldsOf(payload.goal).objective) ?? '');
      if (objective && objective !== goal) transcript.say('user', `/goal ${objective}`);
      goal = objective;
    } else if (message) {
      if (message.copy !== 'model' || !hasScreenCopy) transcript.say(message.role, message.text);
    } else if (record.type === 'compacted') transcript.say('summary', stringOf(payload.message) ?? '');
    else if (payload.type === 'item_completed') calls.addCompleted(fieldsOf(payload.item));
    else calls.addResponseItem(record.type === 'response_item' ? payload : record);
    // Reading on from before a rollback would not know of it.
    if (undone.length === 0) recorder?.endLine(here);
  }
  transcript.flush();
  return state();
}

function survey(records: Iterable<Fields>): RolloutOutline {
  const found: RolloutOutline = { header: undefined, workspace: undefined, hasScreenCopy: false, undone: [] };
  const turnStarts: number[] = [];
  let number = 0;
  for (const record of records) {
    const payload = fieldsOf(record.payload);
    if (record.type === 'session_meta') found.header ??= payload;
    if (number === 0 && record.type === undefined) found.header = record;
    found.workspace ??= workspaceIn(record);

    const message = messageIn(record);
    if (message?.copy === 'screen') found.hasScreenCopy = true;
    if (message?.role === 'user' && message.copy !== 'model') turnStarts.push(number);
    if (payload.type === 'thread_rolled_back' && Number(payload.num_turns) > 0) {
      const [start = number] = turnStarts.splice(-Number(payload.num_turns));
      found.undone = [...found.undone.filter(([earlier]) => earlier < start), [start, number]];
    }
    number++;
  }
  return found;
}

function workspaceIn(record: Fields): string | undefined {
  if (record.type === 'session_meta' || record.type === 'turn_context')
    return stringOf(fieldsOf(record.payload).cwd);
  // Early headers have no folder, but the model was told of it.
  const context = textsOf(record.content).find((text) => text.startsWith('<environment_context>'));
  const match = WORKSPACE_IN_CONTEXT.exec(context ?? '');
  return match?.[1] ?? match?.[2];
}

function messageIn(record: Fields): RolloutMessage | undefined {
  const payload = fieldsOf(record.payload);
  if (record.type === 'message') return toMessage(record.role, record.content, 'only');
  if (record.type === 'response_item' && payload.type === 'message') {
    return toMessage(payload.role, payload.content, 'model');
  }
  if (record.type !== 'event_msg') return undefined;
  if (payload.type === 'user_message') return toMessage('user', payload.message, 'screen');
  if (payload.type === 'agent_message') return toMessage('assistant', payload.message, 'screen');
  if (payload.type !== 'item_completed' || !isFields(payload.item)) return undefined;
  const { type, content, text } = payload.item;
  if (type === 'UserMessage') return toMessage('user', content, 'screen');
  if (type === 'AgentMessage') return toMessage('assistant', content, 'screen');
  return type === 'Plan' ? toMessage('assistant', text, 'screen') : undefined;
}

function toMessage(
  role: unknown,
  content: unknown,
  copy: RolloutMessage['copy'],
): RolloutMessage | undefined {
  const texts = textsOf(content);
  if (texts[0] === IMPORT_MARK) return undefined;
  if (role === 'assistant') return { role, text: texts.join('\n'), copy };
  if (role !== 'user') return undefined;
  const typed = texts.filter((text) => !INJECTED.test(text));
  if (typed.length === 0 && texts.length > 0) return undefined;
  const text = typed.join('\n');
  const heading = text.indexOf(REQUEST_HEADING);
  return { role, text: heading < 0 ? text : text.slice(heading + REQUEST_HEADING.length).trim(), copy };
}
