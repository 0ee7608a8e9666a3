import { expect, test } from 'vitest';
import { midRun } from '../../session/rig.ts';

async function idleWith(beforeTurn) {
  const rig = await midRun();
  await rig.answer('ok');
  rig.feature.beforeTurn = beforeTurn;
  return rig;
}

test('a feature’s context follows the message, once, and outlives a restart', async () => {
  const rig = await idleWith(async (prompt) => ({ title: 'Noted', text: `about ${prompt}` }));
  await rig.say('tax');
  await rig.answer('done');
  rig.feature.beforeTurn = undefined;
  rig.restart();
  await rig.say('more');
  expect(rig.sent).toEqual(['go', 'ok', 'tax', 'about tax', 'done', 'more']);
});

test('a refused message is shown with the reason, and never reaches the model', async () => {
  const rig = await idleWith(async () => ({ refusal: 'Not today.' }));
  await rig.say('tax');
  expect(rig.requests).toHaveLength(1);
  expect(rig.pending).toEqual([]);
  expect(rig.all('item').at(-1).item.text).toBe('Not today.\nNot sent: tax');
});

test('refusing a follow-up does not end the run', async () => {
  const rig = await midRun();
  await rig.callTools(1);
  rig.feature.beforeTurn = async () => ({ refusal: 'No.' });
  await rig.say('tax');
  await rig.finishTool();
  expect(rig.sent).toEqual(['go', '', 'result']);
});

test('a message that is edited while a feature looks at it is looked at again', async () => {
  const rig = await idleWith(async (prompt) => {
    if (prompt === 'tax') rig.session.send({ type: 'edit', id: 'tax', text: 'vat' });
    return { title: 'Noted', text: `about ${prompt}` };
  });
  await rig.say('tax');
  expect(rig.sent.slice(2)).toEqual(['vat', 'about vat']);
});

test('a feature’s failure is a warning, and the message is sent', async () => {
  const rig = await idleWith(() => Promise.reject(new Error('Broken.')));
  await rig.say('tax');
  expect(rig.sent.at(-1)).toBe('tax');
  expect(rig.all('item').at(-2).item).toMatchObject({ level: 'warning', text: 'Broken.' });
});

test('a message that is dropped while a feature looks at it gets no answer', async () => {
  const rig = await idleWith(async () => rig.session.send({ type: 'drop', id: 'tax' }));
  rig.session.host.post({ id: 'aside', kind: 'notice', text: 'aside' }, { quiet: true });
  await rig.say('tax');
  expect(rig.requests).toHaveLength(1);
  expect(rig.pending).toMatchObject([{ id: 'aside', state: 'held' }]);
});

test('a message that is held after a feature has seen it keeps its context, and is not shown again', async () => {
  const seen = [];
  const rig = await idleWith(async (prompt) => {
    if (seen.push(prompt) === 1) rig.session.send({ type: 'send', message: { id: 'vat', text: 'vat' } });
    if (seen.length === 2) rig.session.send({ type: 'interrupt' });
    return { title: 'Noted', text: `about ${prompt}` };
  });
  await rig.say('tax');
  await rig.send({ type: 'release' });
  expect(seen).toEqual(['tax', 'vat', 'vat']);
  expect(rig.sent.slice(2)).toEqual(['tax', 'vat', 'about tax', 'about vat']);
});

test('messages that go together get the same context once', async () => {
  const rig = await midRun();
  rig.feature.beforeTurn = async () => ({ title: 'Noted', text: 'the output' });
  await rig.say('tax');
  await rig.say('vat');
  await rig.answer('ok');
  expect(rig.sent.slice(2)).toEqual(['tax', 'vat', 'the output']);
});
