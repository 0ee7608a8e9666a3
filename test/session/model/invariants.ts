import assert from 'node:assert/strict';
import type { Item } from '../../../src/protocol/transcript.ts';
import { answererKnowsAll } from './failover.ts';
import { TEAM_INVARIANTS } from './team/invariants.ts';
import type { World } from './world.ts';

/** What must hold whenever the session is waiting for the outside. */
export const INVARIANTS = [
  eachMessageIsInOnePlace,
  orderIsKept,
  callsHaveResults,
  nothingIsStuck,
  answererKnowsAll,
  ...TEAM_INVARIANTS,
];

function messagesOf(world: World) {
  const delivered = world.history().filter((item) => item.type === 'user' || item.type === 'notice');
  return [...delivered, ...world.rig.pending];
}

function isPromised({ promised }: World, id: string, text: string) {
  return promised.some((each) => each.id === id || each.text === text);
}

function eachMessageIsInOnePlace(world: World) {
  // The session's own notices, such as that of a restart, are not promises to anyone.
  const texts = messagesOf(world).flatMap(({ id, text }) => (isPromised(world, id, text) ? text : []));
  assert.deepEqual(
    texts.toSorted(),
    world.promised.flatMap(({ text, dropped }) => (dropped ? [] : text)).toSorted(),
    'an accepted message was lost or doubled',
  );
}

/** Only a steer may overtake, and only what was queued for after the run. */
function orderIsKept(world: World) {
  const ids = messagesOf(world).map(({ id }) => id);
  const kept = world.promised.filter(({ dropped }) => !dropped);
  for (const [position, first] of kept.entries()) {
    for (const second of kept.slice(position + 1)) {
      if (first.kind !== second.kind || (first.when === 'after-run' && second.when === 'next-step')) continue;
      assert(ids.indexOf(first.id) < ids.indexOf(second.id), `${second.id} overtook ${first.id}`);
    }
  }
}

function callsHaveResults(world: World) {
  const { toolCalls, requests } = world.rig;
  if (toolCalls.length === 0) assertAnswered(world.history());
  assertAnswered(requests.at(-1)?.items ?? []);
}

/** Each call has one result, before anything else is said. */
function assertAnswered(items: readonly Item[]) {
  const open = new Set<string>();
  for (const item of items) {
    if (item.type === 'tool') assert(open.delete(item.callId), `${item.callId} has a stray result`);
    else if (item.type !== 'info') assert.deepEqual([...open], [], 'a call has no result');
    if (item.type === 'assistant') for (const { id } of item.calls) open.add(id);
  }
  assert.deepEqual([...open], [], 'a call has no result');
}

function nothingIsStuck(world: World) {
  const { status, pending } = world.rig;
  if (status.state === 'working' || status.limitedUntil > Date.now()) return;
  const members = world.crew?.working.map(() => ({ kind: 'agent' })) ?? [];
  const awaited = [...world.work.filter(({ kind }) => kind !== 'service'), ...members];
  if (status.state === 'parked') assert(awaited.length > 0, 'parked with nothing to wait for');
  const queueWaits = status.state === 'parked' && awaited.some(({ kind }) => kind === 'agent');
  const overdue = pending.filter(
    ({ kind, state, when }) =>
      kind === 'user' && state === 'waiting' && !(queueWaits && when === 'after-run'),
  );
  assert.deepEqual(overdue, [], 'a message is waiting for nothing');
}
