import { expect, test } from 'vitest';
import type { Reply } from '../support/model-server.ts';
import { createSandbox } from '../support/sandbox.ts';
import { call, inTurn, lastText } from '../support/script.ts';

function cut(content: string): Reply {
  const frame = JSON.stringify({ choices: [{ index: 0, delta: { content }, finish_reason: 'length' }] });
  return {
    raw: (response) =>
      response
        .writeHead(200, { 'content-type': 'text/event-stream' })
        .end(`data: ${frame}\n\ndata: [DONE]\n\n`),
  };
}

test('prints the whole of an answer that came in pieces', async () => {
  const sandbox = createSandbox();
  await sandbox.useModel(inTurn(cut('One,'), cut(' two,'), '\nthree.'));
  expect(await sandbox.run(['run', 'count'])).toMatchObject({ exitCode: 0, stdout: 'One, two,\nthree.' });
});

test('prints nothing of an answer that never ends, and exits 1', async () => {
  const sandbox = createSandbox();
  await sandbox.useModel(() => cut('One,'));
  expect(await sandbox.run(['run', 'count'])).toMatchObject({ exitCode: 1, stdout: '' });
});

test.each([
  ['whole', [cut('One,'), ' two.'], /^One, two\.\s+\[.* done\]/],
  ['as failed if it is unfinished', Array(4).fill(cut('')), /output limit[^]*failed\]/],
])('a sub-agent’s answer is reported %s', async (_, replies, report) => {
  const sandbox = createSandbox();
  const model = await sandbox.useModel(inTurn(call('agent_spawn', { task: 'count' }), ...replies, 'ok'));
  await sandbox.run(['run', '--yolo', 'delegate']);
  expect(lastText(model.requests.at(-1))).toMatch(report);
});
