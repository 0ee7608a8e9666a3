import { expect, test } from 'vitest';
import { midRun } from '../../session/rig.ts';

test('a feature’s refusal is what the model reads, and the call does not run', async () => {
  const rig = await midRun();
  rig.feature.beforeCall = async () => ({ refusal: 'Not today.' });
  await rig.callTools(1);
  expect(rig.toolCalls).toHaveLength(0);
  expect(rig.requests.at(-1).items.at(-1)).toMatchObject({ status: 'denied', output: 'Not today.' });
});

test.each([
  ['note', async () => ({ note: 'Mind this.' })],
  ['failure', () => Promise.reject(new Error('Mind this.'))],
])('a feature’s %s after a call is added to the result', async (_, afterCall) => {
  const rig = await midRun();
  rig.feature.afterCall = afterCall;
  await rig.callTools(1);
  await rig.finishTool();
  expect(rig.requests.at(-1).items.at(-1)).toMatchObject({ status: 'ok', output: 'result\n\nMind this.' });
});
