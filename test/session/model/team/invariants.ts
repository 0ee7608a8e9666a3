import assert from 'node:assert/strict';
import { LEAD } from '../../../../src/protocol/team.ts';
import type { Item } from '../../../../src/protocol/transcript.ts';
import type { World } from '../world.ts';
import { TASKS } from './crew.ts';

export const TEAM_INVARIANTS = [
  mailIsKept,
  mailIsReadOnceAndInOrder,
  eachTaskHasOneOwner,
  noMemberSleepsOnMail,
];

/** A letter's body: its sender, and a number that rises. */
const BODY = /\[(\w+)-(\d+)\]/g;

function historiesOf(world: World): Map<string, Item[]> {
  const workers = world.crew?.workers.map((each) => [each.name, each.history()] as const) ?? [];
  return new Map([[LEAD, world.history()], ...workers]);
}

/** The mail that a history has taken in, injected or pulled. A peek takes nothing. */
function readIn(history: Item[] = []) {
  return history.flatMap((item) => {
    if (item.type === 'notice' && item.kind === 'mail') return [...item.text.matchAll(BODY)];
    return item.type === 'tool' && item.metadata?.markedRead ? [...item.output.matchAll(BODY)] : [];
  });
}

/** The copies that its sender was told had gone out. */
function sentIn(history: Item[]): { body: unknown; to: string }[] {
  const calls = history.flatMap((item) => (item.type === 'assistant' ? item.calls : []));
  return history.flatMap((item) => {
    if (item.type !== 'tool' || item.name !== 'team_send_message' || item.status !== 'ok') return [];
    const body = calls.find(({ id }) => id === item.callId)?.args.body;
    return JSON.parse(item.output).deliveredTo.map((to: string) => ({ body, to }));
  });
}

function unread(world: World) {
  const histories = historiesOf(world);
  const read = new Set([...histories].flatMap(([name, items]) => readIn(items).map(([body]) => name + body)));
  return [...histories.values()].flatMap(sentIn).filter(({ to, body }) => !read.has(to + body));
}

function mailIsKept(world: World) {
  if (!world.crew) return;
  const queued = new Set(world.crew.undelivered.map(({ to, body }) => to + body));
  assert.deepEqual(
    unread(world).filter(({ to, body }) => !queued.has(to + body)),
    [],
    'mail was lost',
  );
}

function mailIsReadOnceAndInOrder(world: World) {
  if (!world.crew) return;
  for (const [name, history] of historiesOf(world)) {
    const latest = new Map<string | undefined, number>();
    for (const [body, sender, number] of readIn(history)) {
      assert(Number(number) > (latest.get(sender) ?? 0), `${name} read ${body} twice, or late`);
      latest.set(sender, Number(number));
    }
  }
}

function eachTaskHasOneOwner({ crew }: World) {
  if (!crew) return;
  for (const id of TASKS) {
    const claimants = new Set(crew.claims.flatMap(({ taskId, name }) => (taskId === id ? name : [])));
    assert.deepEqual(
      [crew.ownerOf(id) ?? []].flat(),
      [...claimants],
      `task ${id} is not with its one claimant`,
    );
  }
}

function noMemberSleepsOnMail({ crew }: World) {
  for (const { name, rig } of crew?.workers ?? []) {
    if (!rig || rig.status.state === 'working') continue;
    assert.deepEqual(
      crew?.undelivered.filter(({ to }) => to === name),
      [],
      `${name} is idle with mail`,
    );
  }
}

/** What must hold once everyone has finished. */
export function assertAllRead(world: World) {
  assert.deepEqual(unread(world), [], 'mail was never read');
  assert.deepEqual(world.crew?.undelivered ?? [], [], 'mail that was read is still logged as queued');
}
