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

/** A reply that is past its first words, with the timers in the test's hands. */
async function trickling() {
  const { outgoing, incoming } = await openResponse();
  const reader = gathered(incoming);
  for (let word = 0; word < 9; word++) {
    outgoing.write('x');
    await reader.next();
  }
  vi.useFakeTimers({ toFake: ['setTimeout'] });
  onTestFinished(() => void vi.useRealTimers());
  // Twice round the event loop, in which a socket that was being read would have woken.
  const settle = () => nextTurn().then(() => nextTurn());
  const write = (word) => new Promise((sent) => outgoing.write(word, sent)).then(settle);
  const endRest = () => (vi.runOnlyPendingTimers(), settle());
  return { outgoing, incoming, next: reader.next(), write, endRest };
}

test('words that trickle in are left in the kernel, and come out together', async () => {
  const { incoming, next, write, endRest } = await trickling();
  for (const word of ['a', 'b', 'c']) {
    const readBefore = incoming.socket.bytesRead;
    await write(word);
    expect(incoming.socket.bytesRead).toBe(readBefore);
    await endRest();
  }
  expect((await next).value).toBe('abc');
});

test('the last words come out after the rest in which the reply ended', async () => {
  const { outgoing, next, write, endRest } = await trickling();
  await write('a');
  await new Promise((sent) => outgoing.end('z', sent));
  await endRest();
  expect((await next).value).toBe('az');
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
