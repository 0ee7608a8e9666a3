import { once } from 'node:events';
import { createServer } from 'node:http';
import { expect, onTestFinished, test } from 'vitest';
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
