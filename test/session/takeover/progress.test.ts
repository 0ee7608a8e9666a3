import { once } from 'node:events';
import { expect, test } from 'vitest';
import { withStatus } from '../../../src/session/takeover/progress.ts';

test('a long read shows its progress, and an interrupt ends it with no result', async () => {
  const escape = new AbortController();
  const shown = [];
  const host = { exclusively: (_, task) => task(escape.signal, (detail) => shown.push(detail)) };
  let watch;
  const history = {
    read: (_ref, _range, given) =>
      once((watch = given).signal, 'abort').then(() => given.signal.throwIfAborted()),
  };
  const result = withStatus({ host, history }, 'reading', (watched) => watched.read({}, {}));
  watch.onProgress({ stage: 'scanning', done: 12e6, total: 300e6 });
  escape.abort();
  expect(await result).toBeUndefined();
  expect([shown, watch.signal.aborted]).toEqual([['scanning the session: 12 of 300 MB'], true]);
});
