import { mkdtempSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, onTestFinished, test, vi } from 'vitest';
import { createSandbox } from '../../support/sandbox.ts';
import { anyFailoverOperation, passHours } from './failover.ts';
import { INVARIANTS } from './invariants.ts';
import { anyOperation, finishWork, type Operation, takeStep } from './operations.ts';
import { assertAllRead } from './team/invariants.ts';
import { anyTeamOperation, drainTeam, foundTeam } from './team/operations.ts';
import { World } from './world.ts';

const seed = Number(process.env.MODEL_SEED ?? 1);
const numRuns = Number(process.env.MODEL_RUNS ?? 120);

/** An operation that does not wait is followed by the next in the same tick. */
const scenariosOf = (operations: fc.Arbitrary<Operation>) =>
  fc.array(fc.tuple(operations, fc.constantFrom('wait', 'wait', 'race')), { maxLength: 50, size: 'max' });

async function check(world: World) {
  await world.settle();
  for (const invariant of INVARIANTS) invariant(world);
}

/** Lets everything finish, as a patient user would. */
async function drain(world: World) {
  await check(world);
  if (world.vendors) await passHours(world, 4);
  while (world.work.length > 0) finishWork(world, 0);
  await world.rig.send({ type: 'release' });
  while (world.rig.status.state === 'working') await takeStep(world, 0);
  await drainTeam(world);
  await check(world);
}

function holdsFor(operations: fc.Arbitrary<Operation>, { leads = false, failsOver = false } = {}) {
  const { root } = createSandbox();
  return fc.asyncProperty(scenariosOf(operations), async (scenario) => {
    const world = new World(mkdtempSync(join(root, 'run-')), { leads, failsOver });
    try {
      if (leads) await foundTeam(world);
      for (const [operation, pace] of scenario) {
        const running = operation.run(world);
        if (running) await running;
        if (pace === 'wait') await check(world);
      }
      await drain(world);
      expect(world.undelivered()).toEqual([]);
      expect(world.rig.status.state).toBe('idle');
      assertAllRead(world);
    } finally {
      world.end();
    }
  });
}

test('no interleaving loses, doubles or reorders a message, or leaves a call or a run hanging', async () => {
  await fc.assert(holdsFor(anyOperation), { seed, numRuns });
});

test('in a team, none loses, doubles or reorders mail, gives a task two owners, or stalls a member', async () => {
  await fc.assert(holdsFor(anyTeamOperation, { leads: true }), { seed, numRuns: Math.ceil(numRuns / 3) });
});

test('at usage limits, none loses or doubles a message, ends the run, or leaves an agent untold', async () => {
  vi.useFakeTimers({ toFake: ['Date'] });
  onTestFinished(() => void vi.useRealTimers());
  await fc.assert(holdsFor(anyFailoverOperation, { failsOver: true }), {
    seed,
    numRuns: Math.ceil(numRuns / 2),
  });
});
