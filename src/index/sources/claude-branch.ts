import { type Fields, fieldsOf, listOf, stringOf, textsOf } from '../../system/fields.ts';

/** New records hang from the last few: the end of a reply, or one of several parallel calls. */
const MAX_TIPS = 16;
/** The command itself, or the plan that the user approved with a fresh context. */
const AFTER_CLEAR = /^(?:<command-name>\/?clear<|Implement the following plan:)/;

export interface Branch {
  has(uuid: string): boolean;
  /** The last records of the last turn. */
  tips: string[];
}

interface BranchTurn {
  previous: BranchTurn | undefined;
}

/**
 * The uuids on the branch that was written to last. Records form a tree, which forks at a rewind but also at
 * parallel tool calls, so the branch is traced through whole turns: a prompt and all that follows from it.
 */
export function activeBranch(records: Iterable<Fields>): Branch {
  const start: BranchTurn = { previous: undefined };
  const turns = new Map<string, BranchTurn>();
  let latest = start;
  // Some programs that write this format link nothing. Their replies have no parent either.
  let isLinked = true;

  for (const record of records) {
    const uuid = stringOf(record.uuid);
    if (!uuid || record.isSidechain === true || turns.has(uuid)) continue;
    const parentUuid = stringOf(record.parentUuid) ?? stringOf(record.logicalParentUuid) ?? '';
    // A parent that was lost with a damaged line is bridged by the turn before it in the file.
    if (record.type === 'assistant') isLinked = parentUuid !== '';
    const parent = isLinked && startsAfresh(record) ? start : (turns.get(parentUuid) ?? latest);
    const turn = opensTurn(record) ? { previous: parent } : parent;
    turns.set(uuid, turn);
    if (record.type === 'user' || record.type === 'assistant') latest = turn;
  }

  const active = new Set<BranchTurn | undefined>();
  for (let turn: BranchTurn | undefined = latest; turn; turn = turn.previous) active.add(turn);
  const tips: string[] = [];
  for (const [uuid, turn] of turns) if (turn === latest) tips.push(uuid);
  return { has: (uuid) => active.has(turns.get(uuid)), tips: tips.slice(-MAX_TIPS) };
}

/** The branch after more records, unless any of them does something other than carry on from its end. */
export function extendedBranch(tips: readonly string[], records: Iterable<Fields>): Branch | undefined {
  let turn = new Set(tips);
  for (const record of records) {
    if (record.type === 'summary') return undefined;
    const uuid = stringOf(record.uuid);
    if (!uuid || record.isSidechain === true) continue;
    if (turn.has(uuid) || !turn.has(stringOf(record.parentUuid) ?? '')) return undefined;
    if (opensTurn(record)) turn = new Set();
    turn.add(uuid);
  }
  return { has: () => true, tips: [...turn].slice(-MAX_TIPS) };
}

/** Whether the first prompt was rewound. A compaction or a clear also cuts the link, but takes nothing back. */
function startsAfresh(record: Fields): boolean {
  if (record.parentUuid !== null || !opensTurn(record) || record.isCompactSummary === true) return false;
  const [text = ''] = textsOf(fieldsOf(record.message).content);
  return !AFTER_CLEAR.test(text);
}

function opensTurn(record: Fields): boolean {
  if (record.type !== 'user' || record.isMeta === true) return false;
  return !listOf(fieldsOf(record.message).content).some((block) => block.type === 'tool_result');
}
