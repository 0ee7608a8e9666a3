import assert from 'node:assert/strict';
import fc from 'fast-check';
import { vi } from 'vitest';
import { UsageLimitError } from '../../../src/system/errors.ts';
import { anyOperation, dyingAfter, operation } from './operations.ts';
import { ANSWERERS } from './vendors.ts';
import type { World } from './world.ts';

const HOUR = 3_600_000;

/** A compaction calls baton's own model, whoever answers. */
const isAsked = ({ rig }: World) => rig.modelCalls.length > 0 && !rig.status.detail?.startsWith('compacting');

function meetLimit({ rig }: World, hours: number) {
  rig.modelCalls.shift()?.reject(new UsageLimitError('Spent.', Date.now() + hours * HOUR));
  return rig.settle();
}

/** Any command makes the session look at the clock, as its timer would. */
export function passHours({ rig }: World, hours: number) {
  vi.setSystemTime(Date.now() + hours * HOUR + 60_000);
  return rig.send({ type: 'drop', id: 'nothing' });
}

const hours = fc.constantFrom(1, 2, 3);
const limit = operation('limit', hours, async (world, count) => {
  await world.settle();
  const { rig } = world;
  if (!isAsked(world)) return;
  const [spent, runs] = [rig.session.host.info.agent, rig.all('run-end').length];
  await meetLimit(world, count);
  assert.equal(rig.all('run-end').length, runs, 'a limit ended the run');
  const isHandedOff = rig.all('status').some(({ status }) => status.detail === 'handing over');
  assert(
    isHandedOff || rig.status.limitedUntil || rig.session.host.info.agent !== spent,
    'it asks a spent agent',
  );
});
const racingLimit = operation('racingLimit', hours, (world, count) => void meetLimit(world, count));
const pass = operation('pass', hours, (world, count) => void passHours(world, count));
const crashInFailover = operation('crashInFailover', fc.nat(16), (world, writes) =>
  dyingAfter(world, writes, () => meetLimit(world, 1)),
);
const crashInReset = operation('crashInReset', fc.nat(12), (world, writes) =>
  dyingAfter(world, writes, () => passHours(world, 3)),
);
const handOff = operation('handOff', fc.constantFrom(...ANSWERERS.keys()), ({ rig, vendors }, at) => {
  const { failover } = vendors;
  rig.session.host.exclusively('handing over', () => failover.handOff(ANSWERERS[at])).catch(() => {});
});

export const anyFailoverOperation = fc.oneof(
  { arbitrary: anyOperation, weight: 14 },
  { arbitrary: limit, weight: 4 },
  racingLimit,
  { arbitrary: pass, weight: 2 },
  { arbitrary: crashInFailover, weight: 2 },
  crashInReset,
  handOff,
);

/** Whoever is being asked has been sent every message of the user's so far, in whatever form. */
export function answererKnowsAll(world: World) {
  const { rig, vendors } = world;
  const { agent, vendorSession } = rig.session.host.info;
  if (!vendors || agent === 'baton' || !isAsked(world)) return;
  const heard = vendors.heard.get(vendorSession);
  for (const item of world.history())
    if (item.type === 'user') assert.match(heard, new RegExp(`${item.text}\\b`), `${agent} was not told`);
}
