import { once } from 'node:events';
import { createServer, get } from 'node:http';
import { expect, onTestFinished, test } from 'vitest';
import { gathered } from '../../src/model/providers/gather.ts';

/** A response whose server writes only when the test says so. */
async function openResponse() {
  const server = createServer((_, outgoing) => outgoing.flushHeaders());
  onTestFinished(() => void server.close().closeAllConnections());
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const request = get(`http://127.0.0.1:${server.address().port}`);
  const [[, outgoing], [incoming]] = await Promise.all([once(server, 'request'), once(request, 'response')]);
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

test('a connection that is closed between reads fails the reply', async () => {
  const { outgoing, incoming } = await openResponse();
  let text = '';
  outgoing.write('x');
  const read = async () => {
    for await (const chunk of gathered(incoming)) {
      text += chunk;
      if (text.length < 10) outgoing.write('x');
      else setImmediate(() => incoming.destroy(new Error('interrupted')));
    }
  };
  await expect(read()).rejects.toThrow('interrupted');
});
