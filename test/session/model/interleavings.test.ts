import { mkdtempSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { createSandbox } from '../../support/sandbox.ts';
import { INVARIANTS } from './invariants.ts';
import { anyOperation, finishWork, takeStep } from './operations.ts';
import { World } from './world.ts';

const seed = Number(process.env.MODEL_SEED ?? 1);
const numRuns = Number(process.env.MODEL_RUNS ?? 120);

/** An operation that does not wait is followed by the next in the same tick. */
const scenarios = fc.array(fc.tuple(anyOperation, fc.constantFrom('wait', 'wait', 'race')), {
  maxLength: 50,
  size: 'max',
});

async function check(world: World) {
  await world.rig.settle();
  for (const invariant of INVARIANTS) invariant(world);
}

/** Lets everything finish, as a patient user would. */
async function drain(world: World) {
  await check(world);
  while (world.work.length > 0) finishWork(world, 0);
  await world.rig.send({ type: 'release' });
  while (world.rig.status.state === 'working') await takeStep(world, 0);
  await check(world);
}

test('no interleaving loses, doubles or reorders a message, or leaves a call or a run hanging', async () => {
  const { root } = createSandbox();
  const holds = fc.asyncProperty(scenarios, async (scenario) => {
    const world = new World(mkdtempSync(join(root, 'run-')));
    try {
      for (const [operation, pace] of scenario) {
        const running = operation.run(world);
        if (running) await running;
        if (pace === 'wait') await check(world);
      }
      await drain(world);
      expect(world.undelivered()).toEqual([]);
      expect(world.rig.status.state).toBe('idle');
    } finally {
      world.rig.kill();
    }
  });
  await fc.assert(holds, { seed, numRuns });
});
