import { once } from 'node:events';
import { createServer } from 'node:http';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { expect, onTestFinished, test, vi } from 'vitest';
import { createHttp } from '../../src/model/http.ts';
import { gathered } from '../../src/model/providers/gather.ts';

/** A response whose server writes only when the test says so. */
async function openResponse(signal?: AbortSignal) {
  const server = createServer((_, outgoing) => outgoing.flushHeaders());
  onTestFinished(() => void server.close().closeAllConnections());
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const response = createHttp({})(`http://127.0.0.1:${server.address().port}`, { headers: {}, signal });
  const [[, outgoing], incoming] = await Promise.all([once(server, 'request'), response]);
  return { outgoing, incoming };
}

test('a reply that trickles in arrives whole', async () => {
  const { outgoing, incoming } = await openResponse();
  let text = '';
  outgoing.write('é');
  for await (const chunk of gathered(incoming)) {
    text += chunk;
    if (text.length < 12) outgoing.write('é');
    else outgoing.end();
  }
  expect(text).toBe('é'.repeat(12));
});

test('words that trickle in are left in the kernel, and come out together', async () => {
  const { outgoing, incoming } = await openResponse();
  const reader = gathered(incoming);
  for (let word = 0; word < 9; word++) {
    outgoing.write('x');
    await reader.next();
  }
  vi.useFakeTimers({ toFake: ['setTimeout'] });
  onTestFinished(() => void vi.useRealTimers());
  const readBefore = incoming.socket.bytesRead;
  const next = reader.next();
  for (const word of ['a', 'b', 'c']) {
    await new Promise((sent) => outgoing.write(word, sent));
    // Twice round the event loop, in which a socket that was being read would have woken.
    await nextTurn();
    await nextTurn();
  }
  expect(incoming.socket.bytesRead).toBe(readBefore);
  vi.runOnlyPendingTimers();
  expect((await next).value).toBe('abc');
});

test('an interrupt between reads ends the reply', async () => {
  const interrupt = new AbortController();
  const { outgoing, incoming } = await openResponse(interrupt.signal);
  let text = '';
  outgoing.write('x');
  const read = async () => {
    for await (const chunk of gathered(incoming)) {
      text += chunk;
      if (text.length < 10) outgoing.write('x');
      else setImmediate(() => interrupt.abort());
    }
  };
  await expect(read()).rejects.toThrow(/abort/);
});
