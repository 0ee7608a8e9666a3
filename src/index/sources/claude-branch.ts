import { type Fields, fieldsOf, listOf, stringOf } from './fields.ts';

interface Turn {
  previous: Turn | undefined;
}

/**
 * The uuids on the branch that was written to last. Records form a tree, which forks at a rewind but also at
 * parallel tool calls, so the branch is traced through whole turns: a prompt and all that follows from it.
 */
export function activeBranch(records: Iterable<Fields>): Set<string> {
  const start: Turn = { previous: undefined };
  const turns = new Map<string, Turn>();
  let latest = start;

  for (const record of records) {
    const uuid = stringOf(record.uuid);
    if (!uuid || record.isSidechain === true || turns.has(uuid)) continue;
    const parentUuid = stringOf(record.parentUuid) ?? stringOf(record.logicalParentUuid) ?? '';
    // A parent that was lost with a damaged line is bridged by the turn before it in the file.
    const parent = startsAfresh(record) ? start : (turns.get(parentUuid) ?? latest);
    const turn = opensTurn(record) ? { previous: parent } : parent;
    turns.set(uuid, turn);
    if (record.type === 'user' || record.type === 'assistant') latest = turn;
  }

  const active = new Set<Turn>();
  for (let turn: Turn | undefined = latest; turn; turn = turn.previous) active.add(turn);
  return new Set([...turns].flatMap(([uuid, turn]) => (active.has(turn) ? [uuid] : [])));
}

/** Compaction also cuts the link to the parent, but what came before it is still this conversation. */
function startsAfresh(record: Fields): boolean {
  return (
    record.parentUuid === null && record.subtype !== 'compact_boundary' && record.isCompactSummary !== true
  );
}

function opensTurn(record: Fields): boolean {
  if (record.type !== 'user' || record.isMeta === true) return false;
  return !listOf(fieldsOf(record.message).content).some((block) => block.type === 'tool_result');
}
