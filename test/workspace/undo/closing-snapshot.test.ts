import { readdirSync } from 'node:fs';
import { setImmediate } from 'node:timers/promises';
import { afterEach, expect, test, vi } from 'vitest';
import { TrackerThread } from '../../../src/workspace/undo/tracker-thread.ts';
import { createSandbox } from '../../support/sandbox.ts';
import { call } from '../../support/script.ts';
import { openSession } from '../../support/session.ts';

afterEach(() => void vi.restoreAllMocks());

/** The first snapshot seems to take a second, and the closing one does not get going until after `answered`. */
function slowDownSnapshots(answered: Promise<void>) {
  const [send, now] = [TrackerThread.prototype.call, performance.now.bind(performance)];
  let lag = 0;
  let held = Promise.resolve();
  vi.spyOn(performance, 'now').mockImplementation(() => now() + lag);
  vi.spyOn(TrackerThread.prototype, 'call').mockImplementation(async function (method, ...args) {
    if (method === 'watchWorkspace') lag += 1000;
    if (method === 'record') held = answered.then(() => setImmediate());
    // Later calls stay behind it, as they do on the thread.
    await held;
    return send.call(this, method, ...args);
  });
}

/** Runs one turn in a slow folder, writes `mine` the moment that it ends, and returns what `/undo` leaves. */
async function leftByUndo(args) {
  const sandbox = createSandbox();
  const replies = [call('bash', args), { text: 'started' }];
  await sandbox.useModel(() => replies.shift() ?? { text: 'ok' });
  const [answered, ended, undone] = [1, 2, 3].map(() => Promise.withResolvers<void>());
  slowDownSnapshots(answered.promise);
  function emit(event) {
    if (event.type === 'reply' && event.parked) sandbox.write('../parked', '');
    if (event.type === 'reply' && !event.parked) answered.resolve();
    if (event.type === 'item' && event.item.text?.startsWith('Undid')) undone.resolve();
    if (event.type === 'question')
      session.send({ type: 'answer', id: event.question.id, answer: { type: 'choice', id: 'overwrite' } });
    if (event.type !== 'run-end') return;
    sandbox.write('mine', 'kept');
    ended.resolve();
  }
  const session = await openSession(sandbox, { yolo: true }, { emit });
  session.say('go');
  await ended.promise;
  expect(readdirSync(sandbox.workspace)).toEqual(['mine', 'theirs']);
  session.slash('undo');
  await undone.promise;
  return readdirSync(sandbox.workspace);
}

test('in a slow folder, a file that the user writes as the turn ends is not undone', async () => {
  expect(await leftByUndo({ command: 'touch theirs' })).toEqual(['mine']);
});

test('the turn also waits for the snapshot that the end of a job began', async () => {
  const command = 'until [ -e ../parked ]; do sleep 0.02; done; touch theirs';
  expect(await leftByUndo({ command, background: true })).toEqual(['mine']);
});
